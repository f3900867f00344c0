import type { OpenOptions } from "../engine/subject.ts";
import { SERVER_CHECKS } from "../server/checks/index.ts";
import { ServerSubject } from "../server/subject.ts";
import { attachmentOf, configOf, targetArguments } from "./attachment.ts";
import type { ServerOptions } from "./options.ts";
import { runAndReport } from "./run-and-report.ts";
import { signerOf } from "./signer.ts";

/** `rangecheck run [options] [-- COMMAND]`. */
export async function run(command: string[], options: ServerOptions): Promise<number> {
  const config = await configOf(command, options);
  const signer = await signerOf(options, config.sign);
  const attachment = attachmentOf(config);
  const open = (opening: OpenOptions): Promise<ServerSubject> =>
    ServerSubject.open(
      SERVER_CHECKS,
      { ...attachment, environment: { ...attachment.environment, ...opening.environment } },
      { ...opening, profiles: config.profile },
    );
  const launches = attachment.command !== undefined;
  return runAndReport(
    { verb: "run", targetArguments: targetArguments(command, options), launches, signer, open },
    options,
  );
}
