import { join } from "node:path";
import { styleText } from "node:util";
import { summaryOf } from "../spec/judges/causes.ts";
import { cut } from "../spec/judges/finding.ts";
import type { Report, Verdict } from "../spec/schemas/report.ts";
import { type Detail, failureLines, labelled } from "./failure-text.ts";
import { type Cause, type Failure, figures, grounds, hiddenBy, outline, reach, targetName } from "./outline.ts";
import { counted, oneLine, plain } from "./text.ts";

type Color = "red" | "green" | "yellow" | "cyan";
type Paint = (color: Color, text: string) => string;

export interface TerminalOptions {
  color: boolean;
  directory: string;
  verbose?: boolean;
}

const MAX_CAUSES_EXPLAINED = 3;
const MAX_RECAP_CHARACTERS = 120;

const VERDICT_COLORS: Record<Verdict, Color> = {
  qualified: "green",
  accepted: "cyan",
  failed: "red",
  incomplete: "yellow",
};

const indented = (line: string): string => line && plain(`  ${line}`);

export function failureBlock({ requirement, example }: Failure, detail: Detail, paint: Paint): string[] {
  const { id, level, text, reason } = requirement;
  const title = level === "must" ? paint("red", `FAIL ${id} (must)`) : paint("yellow", `WARN ${id} (should)`);
  const lines = [text, ...(reason ? [oneLine(`New: ${reason}`)] : []), "", ...failureLines(example, detail)];
  return [title, ...lines.map(indented)];
}

function causeBlocks(cause: Cause, detail: Detail, paint: Paint): string[][] {
  const related = cause.related.map(({ requirement }) => requirement.id);
  const consequences = [
    ...labelled("Also fails", [related.join(", ") || undefined]),
    ...labelled("Untested", [cause.blocked.map(({ id }) => id).join(", ") || undefined]),
  ];
  return [
    [...failureBlock(cause, detail, paint), ...consequences.map(indented)],
    ...(detail === "full" ? cause.related.map((failure) => failureBlock(failure, detail, paint)) : []),
  ];
}

function recap({ requirement, example, related }: Cause, index: number): string {
  const more = related.length > 0 ? ` (and ${related.length} more)` : "";
  return `${index + 1}. ${requirement.id}${more}: ${cut(summaryOf(example), MAX_RECAP_CHARACTERS)}`;
}

/** The end of a run's output. It begins with the causes, and its last line begins with the verdict. */
export function renderReport(report: Report, { color, directory, verbose = false }: TerminalOptions): string {
  const paint: Paint = (hue, text) => (color ? styleText(["bold", hue], text, { validateStream: false }) : text);
  const section = (hue: Color, title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [paint(hue, title), ...lines.map((line) => indented(oneLine(line)))];
  const { causes, warnings, untested, waived, onTrust, notTried } = outline(report);
  const detailAt = (index: number): Detail => (verbose ? "full" : index < MAX_CAUSES_EXPLAINED ? "usual" : "headline");
  const all = [...causes, ...warnings];
  const summary: [string, string][] = [
    ["Target", `${targetName(report)}, over ${report.target.transport}`],
    ...figures(report),
    ...(verbose ? reach(report) : []),
    ["Report", join(directory, "index.html")],
  ];

  const blocks = [
    ...all.flatMap((cause, index) => causeBlocks(cause, detailAt(index), paint)),
    warnings.length > 0 ? ["A failed should does not gate."] : [],
    !verbose && all.length > MAX_CAUSES_EXPLAINED ? ["The report and --verbose have the steps of every failure."] : [],
    ...[...untested].map(([reason, musts]) =>
      section("yellow", `UNTESTED ${counted(musts.length, "must")}`, [reason, musts.map(({ id }) => id).join(", ")]),
    ),
    section(
      "cyan",
      "Waived by the baseline",
      waived.flatMap((it) => [`${it.id}: ${it.reason}`, `  ${hiddenBy(it, report)}`]),
    ),
    section(
      "cyan",
      "Passed on trust (on_trust)",
      [...onTrust].map(([reason, ids]) => `${ids.join(", ")}: ${reason}`),
    ),
    section("cyan", "Not tried", notTried),
    summary.map(([label, value]) => plain(`${label.padEnd(9)}${oneLine(value)}`)),
    // What gates is said again at the end, where it is still on the screen.
    section("red", causes.length > 1 ? "To fix, from the first on" : "To fix", causes.map(recap)),
    section("red", "Problems", report.problems),
    [`${paint(VERDICT_COLORS[report.verdict], report.verdict)} (${report.profiles.join(", ")}): ${grounds(report)}`],
  ];
  return blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join("\n"))
    .join("\n\n");
}
