import type { HttpFields } from "./exchange.ts";
import { parseFields } from "./fields.ts";

export interface Part {
  fields: HttpFields;
  content: Buffer;
}

export const isMultipart = (fields: HttpFields): boolean =>
  /^multipart\/byteranges\s*(;|$)/i.test(fields.get("content-type") ?? "");

function parsePart(text: string): Part | undefined {
  // The text begins with the line end of its delimiter, so a part with no fields has this at its start.
  const blank = text.indexOf("\r\n\r\n");
  const fields = blank < 0 ? undefined : parseFields(text.slice(0, blank).split("\r\n").slice(1));
  return fields && { fields, content: Buffer.from(text.slice(blank + 4), "latin1") };
}

/** The parts of a multipart content (RFC 2046, 5.1.1), or why it is malformed. */
export function parseMultipart(type: string, content: Buffer): Part[] | string {
  const [, quoted, bare] = /;\s*boundary=(?:"([^"]+)"|([^\s;"]+))/i.exec(type) ?? [];
  const boundary = quoted ?? bare;
  if (boundary === undefined) return "its Content-Type names no boundary";

  // A line that only begins like a delimiter is content.
  const literal = boundary.replace(/\W/g, "\\$&");
  const delimiter = new RegExp(`\\r\\n--${literal}(--)?[ \\t]*(?=\\r\\n|$)`, "g");
  const text = `\r\n${content.toString("latin1")}`;
  const parts: Part[] = [];
  let start: number | undefined;
  for (const { 0: line, 1: closing, index } of text.matchAll(delimiter)) {
    if (start !== undefined) {
      const part = parsePart(text.slice(start, index));
      if (!part) return "a part has no well-formed header";
      parts.push(part);
    }
    if (closing) return parts.length > 0 ? parts : "it has no part";
    start = index + line.length;
  }
  return start === undefined ? "its boundary is on no line of its own" : "it has no closing delimiter";
}
