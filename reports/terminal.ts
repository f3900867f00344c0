import { join } from "node:path";
import { styleText } from "node:util";
import type { Report, Verdict } from "../spec/schemas/report.ts";
import { failureLines } from "./failure-text.ts";
import { type Failure, figures, grounds, hiddenBy, outline, targetName } from "./outline.ts";
import { counted, oneLine, plain } from "./text.ts";

type Color = "red" | "green" | "yellow" | "cyan";
type Paint = (color: Color, text: string) => string;

const VERDICT_COLORS: Record<Verdict, Color> = {
  qualified: "green",
  accepted: "cyan",
  failed: "red",
  incomplete: "yellow",
};

const indented = (line: string): string => plain(`  ${line}`);

export function failureBlock({ requirement, example, related = [] }: Failure, paint: Paint): string[] {
  const { id, level, text, reason } = requirement;
  const title = level === "must" ? paint("red", `FAIL ${id} (must)`) : paint("yellow", `WARN ${id} (should)`);
  return [
    title,
    indented(text),
    ...(reason ? [indented(oneLine(`New: ${reason}`))] : []),
    "",
    ...[...failureLines(example), ...(related.length > 0 ? [`Also fails ${related.join(", ")}`] : [])].map(indented),
  ];
}

/** The end of a run's output. Its last line begins with the verdict. */
export function renderReport(report: Report, options: { color: boolean; directory: string }): string {
  const paint: Paint = (color, text) =>
    options.color ? styleText(["bold", color], text, { validateStream: false }) : text;
  const section = (color: Color, title: string, lines: string[]): string[] =>
    lines.length === 0 ? [] : [paint(color, title), ...lines.map((line) => indented(oneLine(line)))];
  const { failedMusts, failedShoulds, untested, waived, onTrust, notTried } = outline(report);
  const summary: [string, string][] = [
    ["Target", `${targetName(report)}, over ${report.target.transport}`],
    ...figures(report),
    ["Report", join(options.directory, "index.html")],
  ];

  // What gates comes last, where it is still on the screen.
  const blocks = [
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
    failedShoulds.length > 0 ? [`${counted(failedShoulds.length, "should")} failed. Shoulds do not gate.`] : [],
    ...[...failedShoulds, ...failedMusts].filter(({ cause }) => !cause).map((failure) => failureBlock(failure, paint)),
    ...[...untested].map(([reason, musts]) =>
      section("yellow", `UNTESTED ${counted(musts.length, "must")}`, [reason, musts.map(({ id }) => id).join(", ")]),
    ),
    section("red", "Problems", report.problems),
    [
      ...summary.map(([label, value]) => plain(`${label.padEnd(9)}${oneLine(value)}`)),
      ...(failedMusts.length > 0
        ? [`Failed   ${failedMusts.map(({ requirement }) => requirement.id).join(", ")}`]
        : []),
    ],
    [`${paint(VERDICT_COLORS[report.verdict], report.verdict)} (${report.profiles.join(", ")}): ${grounds(report)}`],
  ];
  return blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join("\n"))
    .join("\n\n");
}
