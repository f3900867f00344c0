import type { RequirementResult } from "../../spec/schemas/report.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { standing } from "../outline.ts";

export type Tone = "good" | "bad" | "warn" | "unknown" | "info" | "quiet";

/** A sign goes with each colour, for readers who cannot tell the colours apart. */
export const SIGNS: Record<Tone, string> = { good: "✓", bad: "✕", warn: "!", unknown: "?", info: "~", quiet: "–" };

export function toneOf({ status, level, left_out }: RequirementResult): Tone {
  if (status === "fail") return level === "must" ? "bad" : "warn";
  if (status === "untested") return left_out ? "quiet" : "unknown";
  return ({ pass: "good", waived: "info", not_applicable: "quiet" } as const)[status];
}

export const badge = (tone: Tone, text: string): Markup =>
  markup`<span class="badge ${tone}"><span aria-hidden="true">${SIGNS[tone]}</span> ${text}</span>`;

export const statusBadge = (requirement: RequirementResult): Markup =>
  badge(toneOf(requirement), standing(requirement));

/** A sentence of the spec, whose only Markdown is code spans. */
export const sentence = (text: string): Content =>
  text.split("`").map((part, index) => (index % 2 === 1 ? markup`<code>${part}</code>` : part));

export const facts = (rows: [string, Content][]): Markup =>
  markup`<dl class="facts">${rows.map(([label, value]) => markup`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;

export const bar = (share: number): Markup =>
  markup`<span class="bar" aria-hidden="true"><span style="width:${(100 * share || 0).toFixed(1)}%"></span></span>`;

export const note = (text: Content): Markup => markup`<p class="note">${text}</p>`;

export const part = (title: string, content: Content): Markup => markup`<h4>${title}</h4>${content}`;

export const fold = (title: Content, content: Content, open = false): Markup =>
  markup`<details class="fold"${open && markup` open`}><summary>${title}</summary>${content}</details>`;

export const requirementLink = (id: string): Markup => markup`<a href="#${id}"><code>${id}</code></a> `;

/** Text to run, with the button that browser/copy.ts brings to life. */
export const copyable = (what: string, text: string): Markup =>
  markup`<div class="command"><pre>${text}</pre><button type="button" class="copy scripted" aria-label="Copy ${what}">Copy</button><span class="note" role="status"></span></div>`;

export function table(headings: string[], rows: Content[][]): Markup {
  const head = headings.map((heading) => markup`<th scope="col">${heading}</th>`);
  const body = rows.map((cells) => markup`<tr>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>`);
  return markup`<table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table>`;
}
