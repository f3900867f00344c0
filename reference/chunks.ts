import { isUint8Array } from "node:util/types";

export type Chunk = string | Uint8Array;

export const MEDIA_TYPE = /^[a-z0-9][a-z0-9!#$&^_.+-]{0,126}\/[a-z0-9][a-z0-9!#$&^_.+-]{0,126}$/;
const ENDS_IN_HALF_A_PAIR = /[\ud800-\udbff]$/;

export function checkChunk(value: unknown): asserts value is Chunk {
  if (typeof value === "string" || isUint8Array(value)) return;
  const type = value === null ? "null" : (value?.constructor?.name ?? typeof value);
  throw new TypeError(`An output is made of strings or Uint8Arrays, not of ${type}.`);
}

/** The bytes of an output. Text is encoded as if it had come in one piece, wherever its chunks were cut. */
export async function* bytesOf(output: Chunk | AsyncIterable<Chunk>): AsyncIterable<Uint8Array> {
  let heldBack = "";
  for await (const chunk of isStream(output) ? output : [output]) {
    checkChunk(chunk);
    if (typeof chunk === "string") {
      const text = heldBack + chunk;
      heldBack = ENDS_IN_HALF_A_PAIR.test(text.slice(-1)) ? text.slice(-1) : "";
      yield Buffer.from(text.slice(0, text.length - heldBack.length));
    } else if (chunk.length > 0) {
      if (heldBack) yield Buffer.from(heldBack);
      heldBack = "";
      yield chunk;
    }
  }
  if (heldBack) yield Buffer.from(heldBack);
}

function isStream(output: unknown): output is AsyncIterable<Chunk> {
  if (typeof output !== "object" || output === null || ArrayBuffer.isView(output)) return false;
  return Symbol.asyncIterator in output || Symbol.iterator in output;
}
