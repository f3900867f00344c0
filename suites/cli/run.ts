import { collectCodeCoverage, coverageEnvironment } from "../../reports/code-coverage.ts";
import { plain } from "../../reports/text.ts";
import { UsageError } from "../../reports/usage-error.ts";
import type { Observations } from "../../spec/schemas/report.ts";
import { SERVER_CHECKS } from "../server/checks/index.ts";
import { ServerSubject } from "../server/subject.ts";
import { temporaryDirectory } from "../targets/cleanup.ts";
import { attachmentOf, configOf, targetArguments } from "./attachment.ts";
import type { ServerOptions } from "./options.ts";
import { runAndReport } from "./run-and-report.ts";

async function measureCoverage(
  v8Directory: string,
  directory: string,
  options: ServerOptions,
): Promise<Partial<Observations>> {
  const { coverageInclude: include = [], coverageLines: lines = 0, coverageBranches: branches = 0 } = options;
  const { coverage, text } = await collectCodeCoverage({
    v8Directory,
    directory,
    include,
    thresholds: { lines, branches },
  });
  console.log(plain(text));
  return { code_coverage: coverage };
}

/** `rangecheck run [options] [-- COMMAND]`. */
export async function run(command: string[], options: ServerOptions): Promise<number> {
  const config = await configOf(command, options);
  const attachment = attachmentOf(config);
  const v8Directory = options.coverage ? temporaryDirectory().path : undefined;
  if (v8Directory && !attachment.command)
    throw new UsageError("--coverage needs a Node target that rangecheck launches itself.");
  const environment = { ...attachment.environment, ...(v8Directory && coverageEnvironment(v8Directory)) };
  const { profile: profiles } = config;
  return runAndReport(
    {
      verb: "run",
      targetArguments: targetArguments(command, options),
      open: () => ServerSubject.open(SERVER_CHECKS, { ...attachment, environment }, { ...options, profiles }),
      afterwards: async (out) => (v8Directory ? measureCoverage(v8Directory, out, options) : {}),
    },
    options,
  );
}
