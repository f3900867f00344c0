import { isUtf8 } from "node:buffer";
import { INLINE_LIMIT_BYTES } from "../../../spec/limits.ts";

export const LF = 0x0a;
const CR = 0x0d;
/** What an answer's lines may take as JSON. The rest of the inline limit is for its notes and its envelope. */
export const LINES_BUDGET = INLINE_LIMIT_BYTES - 1_024;
/** This much of an output's start decides whether it is text. */
export const SAMPLE_BYTES = 4_096;
const MOST_ODD_SHARE = 0.1;
/** A byte of a sum holds the count for this many words. */
const WORDS_PER_SUM = 127;

export const sizeInJson = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Counts four bytes at a time, since a search for each line end would cost several times the hash of short lines. */
export function countLineEnds(bytes: Buffer, from = 0, to = bytes.length): number {
  let count = 0;
  let at = from;
  for (; at < to && (bytes.byteOffset + at) % 4 !== 0; at++) if (bytes[at] === LF) count++;
  if (to - at >= 64) {
    const words = new Int32Array(bytes.buffer, bytes.byteOffset + at, (to - at) >> 2);
    count += countInWords(words);
    at += words.length * 4;
  }
  for (; at < to; at++) if (bytes[at] === LF) count++;
  return count;
}

function countInWords(words: Int32Array): number {
  let others = 0;
  for (let index = 0; index < words.length; ) {
    const end = Math.min(index + WORDS_PER_SUM, words.length);
    let sums = 0;
    for (; index < end; index++) {
      const word = (words[index] as number) ^ 0x0a0a0a0a;
      // This leaves a one in each byte that is not zero, and so was no line end.
      sums = (sums + (((((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) >>> 7) & 0x01010101)) | 0;
    }
    others += (sums & 0xff) + ((sums >> 8) & 0xff) + ((sums >> 16) & 0xff) + (sums >> 24);
  }
  return words.length * 4 - others;
}

/** The line without its LF or CR LF. */
export function withoutLineEnd(line: Buffer): Buffer {
  if (line.at(-1) !== LF) return line;
  return line.subarray(0, line.at(-2) === CR ? -2 : -1);
}

/** The line that begins at `from`, with its end if it has one. */
export const lineAt = (bytes: Buffer, from: number): Buffer =>
  bytes.subarray(from, bytes.indexOf(LF, from) + 1 || bytes.length);

/** Moves an offset back to the first byte of the character that it lies in. */
export function characterStart(bytes: Buffer, offset: number): number {
  for (let at = offset; at >= 0 && at > offset - 4; at--) if (((bytes[at] ?? 0) & 0xc0) !== 0x80) return at;
  return offset;
}

/** As many whole characters from the start as fit in `budget` bytes of JSON. */
export function fitting(bytes: Buffer, budget: number): Buffer {
  for (let end = Math.min(bytes.length, Math.max(budget, 0)); ; ) {
    const part = bytes.subarray(0, characterStart(bytes, end));
    const size = sizeInJson(part.toString());
    if (size <= budget || part.length === 0) return part;
    end = Math.floor((part.length * Math.max(budget, 0)) / size);
  }
}

/** A log with a stray byte is still text. */
export function looksLikeText(sample: Buffer): boolean {
  const whole = sample.length < SAMPLE_BYTES ? sample : sample.subarray(0, characterStart(sample, sample.length - 1));
  const text = whole.toString();
  const odd = text.split("\0").length - 1 + (isUtf8(whole) ? 0 : text.split("\ufffd").length - 1);
  return odd <= Math.max(text.length * MOST_ODD_SHARE, 1);
}

export const NOT_UTF8_NOTE = "[Bytes that are not UTF-8 are shown as \ufffd.]";
