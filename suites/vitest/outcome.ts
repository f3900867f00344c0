import { grounds, outline } from "../../reports/outline.ts";
import { failureBlock } from "../../reports/terminal.ts";
import { oneLine, plain } from "../../reports/text.ts";
import { EXIT_CODES } from "../../spec/judges/verdict.ts";
import type { Report } from "../../spec/schemas/report.ts";

/** What a test shows. With neither field, it passes. */
export interface Outcome {
  failure?: string;
  skipped?: string;
}

const skippedAs = (note: string): Outcome => ({ skipped: plain(oneLine(note)) });

/** A check answers for the requirements that it covers, and for whatever else it came upon. */
export function outcomeOfCheck(report: Report, id: string): Outcome {
  const check = report.checks.find((it) => it.id === id);
  if (!check || check.state === "left_out") return skippedAs("left out of this run");
  if (check.state === "not_applicable") return skippedAs(`not applicable: ${check.reason}`);

  const { failedMusts, failedShoulds } = outline(report);
  const shownElsewhere = (checks: string[]): boolean =>
    report.checks.some((it) => checks.includes(it.id) && ["verified", "unverified"].includes(it.state));
  const own = [...failedMusts, ...failedShoulds].filter(
    ({ requirement: { checks }, example }) => checks.includes(id) || (example.check === id && !shownElsewhere(checks)),
  );
  const explanation = own.map((it) => failureBlock(it, "usual", (_color, text) => text).join("\n")).join("\n\n");
  if (own.some(({ requirement }) => requirement.level === "must")) return { failure: explanation };
  if (own.length > 0) return { skipped: explanation };

  const waived = report.requirements.find((it) => it.status === "waived" && it.checks.includes(id));
  if (waived) return skippedAs(`${waived.id} is waived: ${waived.reason}`);
  const untested =
    check.state === "unverified" ? check.reason : check.covers.map((it) => report.uncredited[it]).find(Boolean);
  return untested ? skippedAs(`untested: ${untested}`) : {};
}

/** Fails wherever the command would exit with anything but 0, so a must that is untested cannot leave a run green. */
export function outcomeOfRun(report: Report): Outcome {
  if (EXIT_CODES[report.verdict] === 0) return {};
  const { failedMusts, untested } = outline(report);
  const lines = [
    `${report.verdict} (${report.profiles.join(", ")}): ${grounds(report)}`,
    ...failedMusts.map(({ requirement }) => `FAIL ${requirement.id}`),
    ...[...untested].map(([reason, musts]) => `UNTESTED ${musts.map(({ id }) => id).join(", ")}: ${reason}`),
    ...report.problems,
  ];
  return { failure: plain(lines.map(oneLine).join("\n")) };
}

/** Why a run of these checks would not exit 0, where none of their own tests fails. */
export function unshownFailure(report: Report, checks: Set<string>): string | undefined {
  return [...checks].some((id) => outcomeOfCheck(report, id).failure) ? undefined : outcomeOfRun(report).failure;
}
