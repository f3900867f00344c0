import { styleText } from "node:util";
import { cut } from "../spec/judges/finding.ts";
import type { DiffOutline, Line, Section } from "./diff-outline.ts";
import { span } from "./markdown.ts";
import { counted, oneLine, plain } from "./text.ts";

// GitHub refuses a comment of more than 65,536 characters.
const MAX_SECTION_CHARACTERS = 12_000;
const MAX_LINE_CHARACTERS = 2_000;

const COLORS = { bad: "red", doubtful: "yellow", good: "green", neutral: "cyan" } as const;

/** The last line begins with the verdict. */
export function renderDiff({ verdict, grounds, sections, runs }: DiffOutline, color: boolean): string {
  const paint = (tone: Section["tone"], text: string): string =>
    color ? styleText(["bold", COLORS[tone]], text, { validateStream: false }) : text;
  const line = (indent: string, { label, text }: Line): string =>
    plain(`${indent}${label}: ${cut(oneLine(text), MAX_LINE_CHARACTERS)}`);
  return [
    ...sections.map(({ title, tone, entries }) => [
      paint(tone, title),
      ...entries.flatMap((entry) => [line("  ", entry), ...entry.details.map((it) => line("    ", it))]),
    ]),
    runs.map((it) => line("", it)),
    [`${paint(verdict === "worse" ? "bad" : "good", verdict)}: ${grounds}`],
  ]
    .map((block) => block.join("\n"))
    .join("\n\n");
}

function markdownSection({ title, entries }: Section): string {
  const lines = entries.flatMap(({ label, text, details }) => [
    `- **${label}:** ${span(text)}`,
    ...details.map((it) => `  - ${it.label}: ${span(it.text)}`),
  ]);
  const shown: string[] = [];
  for (const line of lines) {
    if ([...shown, line].join("\n").length > MAX_SECTION_CHARACTERS) break;
    shown.push(line);
  }
  const rest = lines.length - shown.length;
  return [
    `### ${title}`,
    "",
    ...shown,
    ...(rest > 0 ? [`- The terminal shows ${counted(rest, "more line")}.`] : []),
  ].join("\n");
}

/** For a comment on a pull request, or a job's page. */
export const renderDiffMarkdown = ({ verdict, grounds, sections, runs }: DiffOutline): string =>
  [
    `## ${verdict === "worse" ? "❌" : "✅"} rangecheck finds it ${verdict}: ${grounds}`,
    ...sections.map(markdownSection),
    "### The runs",
    runs.map(({ label, text }) => `- **${label}:** ${label === "Note" ? text : span(text)}`).join("\n"),
  ].join("\n\n");
