import { createReadStream, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { addAbortSignal, type Readable } from "node:stream";
import { type Fields, fieldsOf } from "../../spec/judges/finding.ts";
import { INLINE_LIMIT_BYTES } from "../../spec/limits.ts";
import { ID_PATTERN } from "../../spec/patterns.ts";
import { checkHandle } from "../client/handle.ts";

const CHUNK_BYTES = 2 * 2 ** 20;

const openInput = (file: string): Readable => (file === "-" ? process.stdin : createReadStream(file));

/** An output to retain. It is opened only once it is read, so that an error in opening it has a listener. */
export async function* readOutput(file: string, signal: AbortSignal): AsyncIterable<Uint8Array> {
  // A pipe may stay silent, and only a stream can be aborted meanwhile.
  if (file === "-" || !statSync(file).isFile()) return yield* addAbortSignal(signal, openInput(file));
  const source = await open(file);
  // Two buffers take turns: one is filled while the other is used.
  let spare = Buffer.allocUnsafe(CHUNK_BYTES);
  let next = source.read({ buffer: Buffer.allocUnsafe(CHUNK_BYTES) });
  try {
    for (;;) {
      const { buffer, bytesRead } = await next;
      signal.throwIfAborted();
      if (bytesRead === 0) return;
      next = source.read({ buffer: spare });
      // Its error is thrown when it is awaited.
      next.catch(() => {});
      spare = buffer;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await source.close();
  }
}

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
async function readHandleFields(source: string): Promise<Fields> {
  return parseFields(source.trimStart().startsWith("{") ? source : await readSmall(source, "a handle"), "The handle");
}

export async function readHandleOrId(source: string): Promise<{ artifact_id: string; artifact_sha256?: string }> {
  return ID_PATTERN.test(source) ? { artifact_id: source } : checkHandle(await readHandleFields(source));
}
