import { appendFile } from "node:fs/promises";
import type { Report } from "../spec/schemas/report.ts";
import { renderMarkdown } from "./markdown.ts";
import { type Failure, outline } from "./outline.ts";
import { counted, plain } from "./text.ts";
import { messageOf } from "./usage-error.ts";

/** A workflow command. The title is ours, and has no `:` or `,`; the message may hold a target's text. */
const annotation = (level: "error" | "warning" | "notice", title: string, message: string): string =>
  `::${level} title=rangecheck ${title}::${plain(message).replace(/[%\n]/g, encodeURIComponent)}\n`;

function failureAnnotation({ requirement: { id, level, text }, example }: Failure): string {
  const { message, expected, actual, replay } = example;
  const lines = [text, `Found: ${message}`, `Expected: ${expected}`, `Actual: ${actual}`, `Replay: ${replay}`];
  return annotation(level === "must" ? "error" : "warning", id, lines.join("\n"));
}

export function renderAnnotations(report: Report): string {
  const { failedMusts, failedShoulds, untested, onTrust, notTried } = outline(report);
  return [
    ...report.problems.map((problem) => annotation("error", "problem", problem)),
    ...[...failedMusts, ...failedShoulds].map(failureAnnotation),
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
