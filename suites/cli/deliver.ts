import type { Signer } from "../../reports/attestation.ts";
import { publishToGitHub } from "../../reports/github.ts";
import { renderReport } from "../../reports/terminal.ts";
import { writeReports } from "../../reports/write.ts";
import { EXIT_CODES } from "../../spec/judges/verdict.ts";
import type { Traces } from "../../spec/schemas/evidence.ts";
import type { Report } from "../../spec/schemas/report.ts";

/** Gives a report out in every form, and returns the exit code. */
export async function deliver(
  directory: string,
  report: Report,
  traces: Traces,
  { signer, verbose }: { signer?: Signer; verbose?: boolean },
): Promise<number> {
  await writeReports(directory, report, traces, signer);
  await publishToGitHub(report);
  console.log(renderReport(report, { color: process.stdout.hasColors?.() ?? false, directory, verbose }));
  return EXIT_CODES[report.verdict];
}
