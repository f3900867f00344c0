import { printable } from "./text.ts";

/** HTML or XML that is safe to emit as it is. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | Content[];

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  if (content === false || content === undefined) return "";
  return printable(String(content)).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}

/** A template in which every value stays text, in an element or a quoted attribute, unless it is itself markup. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + sourceOf(values[index])).join(""));
}
