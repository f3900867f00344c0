import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { type Fields, fieldsOf } from "../../spec/judges/finding.ts";
import { INLINE_LIMIT_BYTES } from "../../spec/limits.ts";
import { ID_PATTERN } from "../../spec/patterns.ts";
import { checkHandle } from "../client/handle.ts";

export const openInput = (file: string, highWaterMark?: number): Readable =>
  file === "-" ? process.stdin : createReadStream(file, { highWaterMark });

/** A handle or a token. An artifact named by mistake is refused before it fills the memory. */
export async function readSmall(file: string, what: string): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of openInput(file)) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > INLINE_LIMIT_BYTES) throw new Error(`${file} is too large to be ${what}.`);
  }
  return new TextDecoder().decode(bytes).trim();
}

export function parseFields(text: string, what: string): Fields {
  try {
    return fieldsOf(JSON.parse(text));
  } catch (error) {
    throw new Error(`${what} is not JSON in UTF-8: ${(error as Error).message}`);
  }
}

/** The JSON itself, a file that holds it, or - for standard input. */
export async function readHandleFields(source: string): Promise<Fields> {
  return parseFields(source.trimStart().startsWith("{") ? source : await readSmall(source, "a handle"), "The handle");
}

export async function readHandleOrId(source: string): Promise<{ artifact_id: string; artifact_sha256?: string }> {
  return ID_PATTERN.test(source) ? { artifact_id: source } : checkHandle(await readHandleFields(source));
}
