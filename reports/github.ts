import { appendFile } from "node:fs/promises";
import { summaryOf } from "../spec/judges/causes.ts";
import type { Report } from "../spec/schemas/report.ts";
import { renderMarkdown } from "./markdown.ts";
import { type Cause, outline } from "./outline.ts";
import { counted, plain } from "./text.ts";
import { messageOf } from "./usage-error.ts";

/** A workflow command. The title is ours, and has no `:` or `,`; the message may hold a target's text. */
const annotation = (level: "error" | "warning" | "notice", title: string, message: string): string =>
  `::${level} title=rangecheck ${title}::${plain(message).replace(/[%\n]/g, encodeURIComponent)}\n`;

/** GitHub shows ten errors of a step, so there is one for each cause and not for each failure. */
function causeAnnotation({ requirement: { id, level, text }, example, related, blocked }: Cause): string {
  const lines = [
    summaryOf(example),
    text,
    `Expected: ${example.expected}`,
    `Actual: ${example.actual}`,
    ...related.map((it) => `Also fails: ${it.requirement.id}`),
    ...blocked.map((it) => `Untested: ${it.id}`),
    `Replay: ${example.replay}`,
  ];
  return annotation(level === "must" ? "error" : "warning", id, lines.join("\n"));
}

export function renderAnnotations(report: Report): string {
  const { causes, warnings, untested, onTrust, notTried } = outline(report);
  return [
    ...report.problems.map((problem) => annotation("error", "problem", problem)),
    ...[...causes, ...warnings].map(causeAnnotation),
    ...[...untested].map(([reason, musts]) =>
      annotation("error", counted(musts.length, "untested must"), `${musts.map(({ id }) => id).join(", ")}\n${reason}`),
    ),
    ...[...onTrust].map(([reason, ids]) => annotation("notice", "on_trust", `${ids.join(", ")}\n${reason}`)),
    ...notTried.map((line) => annotation("notice", "not tried", line)),
  ].join("");
}

/** Under GitHub Actions, adds the job summary and annotations. Elsewhere it does nothing. */
export async function publishToGitHub(report: Report): Promise<void> {
  const { GITHUB_ACTIONS, GITHUB_STEP_SUMMARY } = process.env;
  if (GITHUB_ACTIONS !== "true") return;
  process.stdout.write(renderAnnotations(report));
  if (!GITHUB_STEP_SUMMARY) return;
  // A container may inherit the variable without the file. That is no reason to change the verdict.
  await appendFile(GITHUB_STEP_SUMMARY, `${renderMarkdown(report)}\n`).catch((error: unknown) => {
    process.stdout.write(annotation("warning", "summary", `The job summary was not written: ${messageOf(error)}`));
  });
}
