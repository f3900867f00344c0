import { cut } from "../spec/judges/finding.ts";
import type { Report, Verdict } from "../spec/schemas/report.ts";
import { failureLines } from "./failure-text.ts";
import { type Failure, figures, grounds, hiddenBy, outline, targetName } from "./outline.ts";
import { oneLine, plain } from "./text.ts";

// GitHub drops a job summary of more than 1 MiB.
const MAX_FAILURES_IN_FULL = 10;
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

function failureParts(failures: Failure[]): string[] {
  return failures.map(({ requirement: { id, text, reason }, example, cause }, index) =>
    cause
      ? `${span(id)} follows from ${span(cause)}: ${span(example.message)}`
      : index < MAX_FAILURES_IN_FULL
        ? `**${span(id)}**: ${text}${reason ? ` New: ${span(reason)}` : ""}\n\n${block(failureLines(example).join("\n"))}`
        : `**${span(id)}**: ${span(example.message)}`,
  );
}

/** A summary for a job's page or a pull request. */
export function renderMarkdown(report: Report): string {
  const { failedMusts, failedShoulds, untested, waived, onTrust, notTried } = outline(report);
  const inferred = (report.target.inferred ?? []).map((it) => ["Inferred", span(it)]);
  const facts = [
    ["Target", span(targetName(report))],
    ...inferred,
    ["Profiles", report.profiles.join(", ")],
    ...figures(report),
  ];
  const parts = [
    `## ${SIGNS[report.verdict]} rangecheck ${report.verdict}: ${grounds(report)}`,
    facts.map(([label, value]) => `- **${label}:** ${value}`).join("\n"),
    ...section(
      "Problems",
      report.problems.map((problem) => `- ${span(problem)}`),
    ),
    ...section("Failed musts", failureParts(failedMusts), "\n\n"),
    ...section(
      "Untested musts",
      [...untested].map(([reason, musts]) => `- ${musts.map(({ id }) => span(id)).join(", ")}\n  - ${span(reason)}`),
    ),
    ...section("Failed shoulds, which do not gate", failureParts(failedShoulds), "\n\n"),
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
  ];
  return `${parts.join("\n\n")}\n`;
}
