import { VERSION } from "../../spec/installation.ts";
import { CLIENT_CHECKS } from "../client/checks/index.ts";
import { ClientSubject } from "../client/subject.ts";
import { referenceCommand } from "../targets/reference-command.ts";
import type { QualifyOptions } from "./options.ts";
import { runAndReport } from "./run-and-report.ts";
import { signerOf } from "./signer.ts";

const REFERENCE = { name: "rangecheck-ref fetch", version: VERSION, is_reference: true };

/** `rangecheck client [options] [-- COMMAND]`. */
export async function client(command: string[], options: QualifyOptions): Promise<number> {
  const signer = await signerOf(options);
  const given = command.length > 0;
  const open = (): Promise<ClientSubject> =>
    given
      ? ClientSubject.open(CLIENT_CHECKS, command, options)
      : ClientSubject.open(CLIENT_CHECKS, referenceCommand("fetch"), { ...options, described: REFERENCE });
  return runAndReport({ verb: "client", targetArguments: given ? ["--", ...command] : [], signer, open }, options);
}
