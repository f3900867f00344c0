import { UsageError } from "../../reports/usage-error.ts";
import type { OpenOptions } from "../engine/subject.ts";
import type { HttpConfig } from "../http/origins/index.ts";
import { withoutCredentials } from "../http/origins/secrets.ts";
import { HttpSubject } from "../http/subject.ts";
import { loadConfig } from "./config.ts";
import type { CoverageOptions, QualifyOptions } from "./options.ts";
import { runAndReport } from "./run-and-report.ts";
import { signerOf } from "./signer.ts";

type HttpOptions = QualifyOptions & CoverageOptions & { config?: string; url?: string; root?: string };

/** A command or a URL on the command line displaces the config's server. */
function configOf(command: string[], { url, root }: HttpOptions, http?: HttpConfig): HttpConfig {
  // The usual error of a bad option would print the URL, with its credentials.
  if (url !== undefined && !/^https?:$/.test(URL.parse(url)?.protocol ?? ""))
    throw new UsageError("--url must be a URL such as http://127.0.0.1:8080/files.");
  if (command.length > 0 || url !== undefined) return { command: command.length > 0 ? command : undefined, url, root };
  return { ...http, root: root ?? http?.root };
}

/** `rangecheck http [options] [-- COMMAND]`. */
export async function http(command: string[], options: HttpOptions): Promise<number> {
  const file = await loadConfig(options.config);
  const config = configOf(command, options, file?.http);
  const signer = await signerOf(options, file?.sign);
  const flags = {
    "--config": options.config,
    "--url": options.url && withoutCredentials(options.url),
    "--root": options.root,
  };
  const targetArguments = [
    ...Object.entries(flags).flatMap(([flag, value]) => (value === undefined ? [] : [flag, value])),
    ...(command.length > 0 ? ["--", ...command] : []),
  ];
  const open = (opening: OpenOptions): Promise<HttpSubject> => HttpSubject.open(config, opening);
  return runAndReport({ verb: "http", targetArguments, launches: config.command !== undefined, signer, open }, options);
}
