import { summaryOf } from "../spec/judges/causes.ts";
import { cut } from "../spec/judges/finding.ts";
import type { Report, Verdict } from "../spec/schemas/report.ts";
import { failureLines } from "./failure-text.ts";
import { type Cause, figures, grounds, hiddenBy, outline, reach, targetName } from "./outline.ts";
import { oneLine, plain } from "./text.ts";

// GitHub drops a job summary of more than 1 MiB.
const MAX_FAILURES_IN_FULL = 5;
const MAX_BLOCK_CHARACTERS = 16_000;
const MAX_SPAN_CHARACTERS = 500;

const SIGNS: Record<Verdict, string> = { qualified: "✅", accepted: "☑️", failed: "❌", incomplete: "⚠️" };

// Text that is not ours goes into code spans and blocks, where no markup, link or mention is recognised.
function fenceFor(text: string, least: number): string {
  const runs = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), least));
}

export function span(text: string): string {
  const content = plain(cut(oneLine(text), MAX_SPAN_CHARACTERS));
  const fence = fenceFor(content, 1);
  return fence === "`" && content ? `\`${content}\`` : `${fence} ${content} ${fence}`;
}

function block(text: string): string {
  const content = plain(cut(text, MAX_BLOCK_CHARACTERS));
  const fence = fenceFor(content, 3);
  return `${fence}text\n${content}\n${fence}`;
}

const section = (title: string, parts: string[], separator = "\n"): string[] =>
  parts.length === 0 ? [] : [`### ${title}`, parts.join(separator)];

function causePart({ requirement: { id, text, reason }, example, related, blocked }: Cause, index: number): string {
  const consequences = [
    ...related.map((it) => `- Also fails ${span(it.requirement.id)}: ${span(summaryOf(it.example))}`),
    ...blocked.map((it) => `- Leaves ${span(it.id)} untested`),
  ];
  const account = block(failureLines(example, "usual").join("\n"));
  return [
    `#### ${index + 1}. ${span(id)}: ${span(summaryOf(example))}`,
    `${text}${reason ? ` New: ${span(reason)}` : ""}`,
    index === 0 && account,
    index > 0 &&
      index < MAX_FAILURES_IN_FULL &&
      `<details><summary>Steps and replay</summary>\n\n${account}\n\n</details>`,
    consequences.join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** A summary for a job's page or a pull request. */
export function renderMarkdown(report: Report): string {
  const { causes, warnings, untested, waived, onTrust, notTried } = outline(report);
  const inferred = (report.target.inferred ?? []).map((it) => ["Inferred", span(it)]);
  const facts = [
    ["Target", span(targetName(report))],
    ...inferred,
    ["Profiles", report.profiles.join(", ")],
    ...figures(report),
    ...reach(report),
  ];
  const parts = [
    `## ${SIGNS[report.verdict]} rangecheck ${report.verdict}: ${grounds(report)}`,
    ...section(causes.length > 1 ? "To fix, from the first on" : "To fix", causes.map(causePart), "\n\n"),
    ...section(
      "Problems",
      report.problems.map((problem) => `- ${span(problem)}`),
    ),
    ...section(
      "Untested musts",
      [...untested].map(([reason, musts]) => `- ${musts.map(({ id }) => span(id)).join(", ")}\n  - ${span(reason)}`),
    ),
    ...section("Failed shoulds, which do not gate", warnings.map(causePart), "\n\n"),
    ...section(
      "Waived by the baseline",
      waived.map((it) => `- ${span(it.id)}: ${span(it.reason ?? "")}\n  - ${span(hiddenBy(it, report))}`),
    ),
    ...section(
      "Passed on trust (`on_trust`)",
      [...onTrust].map(([reason, ids]) => `- ${ids.map(span).join(", ")}\n  - ${span(reason)}`),
    ),
    ...section(
      "Not tried",
      notTried.map((line) => `- ${span(line)}`),
    ),
    ...section(
      "The run",
      facts.map(([label, value]) => `- **${label}:** ${value}`),
    ),
  ];
  return `${parts.join("\n\n")}\n`;
}
