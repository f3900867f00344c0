import { isUtf8 } from "node:buffer";
import { Refusal } from "../../core/refusal.ts";
import type { Artifact } from "../../core/storage.ts";
import { readCursor, writeCursor } from "./cursor.ts";
import { type Content, DEFAULT_LINES, MAX_IMAGE_BYTES, type ReadInput } from "./schemas.ts";
import type { Source } from "./source.ts";
import { fitting, LINES_BUDGET, lineAt, NOT_UTF8_NOTE, sizeInJson, withoutLineEnd } from "./text.ts";
import { afterLineEnds, LineWindow, type Place, WINDOW_BYTES } from "./window.ts";

const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;

interface Excerpt {
  start?: Place;
  bytes: Buffer;
  totalLines: number;
}

export async function readOutput(source: Source, input: ReadInput): Promise<Content> {
  const { artifact } = source;
  if (IMAGE_TYPE.test(artifact.media_type)) return readImage(source);
  const { start_line = 1, line_count } = input;
  const cursor = input.cursor ? readCursor(artifact.artifact_id, input.cursor) : undefined;
  const { start, bytes, totalLines } = await (cursor
    ? scan(source, { offset: cursor.offset })
    : start_line > 0
      ? scan(source, { line: start_line })
      : scanFromEnd(source, -start_line));
  if (totalLines === 0) return { type: "text", text: "[The output is empty: it has 0 lines.]" };
  if (!start || start.line > totalLines) {
    const advice = `Give a start_line from 1 to ${totalLines}, or a negative one to count from the end.`;
    throw new Refusal("invalid_input", `That is past the end: the output has ${totalLines} lines. ${advice}`);
  }
  const count = line_count ?? (cursor?.count || (start_line < 0 ? -start_line : DEFAULT_LINES));
  return { type: "text", text: render(artifact, { start, bytes, totalLines }, count) };
}

async function readImage(source: Source): Promise<Content> {
  const { byte_length, media_type } = source.artifact;
  if (byte_length > MAX_IMAGE_BYTES) {
    const cause = `This image has ${byte_length} bytes, and at most ${MAX_IMAGE_BYTES} can be shown.`;
    throw new Refusal("invalid_input", `${cause} Produce a smaller one.`);
  }
  return { type: "image", data: (await source.whole()).toString("base64"), mimeType: media_type };
}

async function scan(source: Source, wanted: { line: number } | { offset: number }): Promise<Excerpt> {
  const window = new LineWindow(wanted);
  await source.scanText((block) => window.take(block));
  return window;
}

/** Which line is wanted shows only at the end. If it lies before the bytes that were kept, that takes a second pass. */
async function scanFromEnd(source: Source, count: number): Promise<Excerpt> {
  const tail = await scan(source, { offset: Math.max(source.artifact.byte_length - WINDOW_BYTES, 0) });
  const { start, bytes, totalLines } = tail;
  const line = Math.max(totalLines - count + 1, 1);
  if (!start) return tail;
  if (line < start.line + (start.beginsLine ? 0 : 1)) return scan(source, { line });
  const skipped = afterLineEnds(bytes, line - start.line);
  return {
    start: { offset: start.offset + skipped, line, beginsLine: true },
    bytes: bytes.subarray(skipped),
    totalLines,
  };
}

/** Whole lines while they fit. Only a line that fills an answer alone is cut. */
function render(artifact: Artifact, { start, bytes, totalLines }: Required<Excerpt>, count: number): string {
  const rows: string[] = [];
  let at = 0;
  let isCut = false;
  for (let budget = LINES_BUDGET; rows.length < count && at < bytes.length && !isCut; ) {
    const label = `${start.line + rows.length}\t`;
    const line = lineAt(bytes, at);
    const content = withoutLineEnd(line);
    const shown = fitting(content, budget - sizeInJson(label));
    const row = label + shown.toString();
    budget -= sizeInJson(row);
    if (rows.length > 0 && (shown.length < content.length || budget < 0)) break;
    isCut = shown.length < content.length;
    at += isCut ? shown.length : line.length;
    rows.push(row);
  }

  const last = start.line + rows.length - 1;
  const next = start.offset + at;
  const goOn = `call again with cursor "${writeCursor(artifact.artifact_id, next, Math.min(count, LINES_BUDGET))}"`;
  const ending = isCut
    ? `This line is truncated. For the rest of it, ${goOn}`
    : next < artifact.byte_length
      ? `For more lines, ${goOn}`
      : "That is the end of the output";
  return [
    ...(start.beginsLine ? [] : ["[This continues a line, whose beginning is not shown.]"]),
    ...rows,
    ...(isUtf8(bytes.subarray(0, at)) ? [] : [NOT_UTF8_NOTE]),
    `[Lines ${start.line}-${last} of ${totalLines}. ${ending}.]`,
  ].join("\n");
}
