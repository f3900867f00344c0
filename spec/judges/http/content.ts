import { brotliDecompressSync, gunzipSync, inflateSync } from "node:zlib";
import { type Bytes, codingOf, type HttpResponse, type Representation, type Ruling } from "./exchange.ts";

const DECODERS = new Map([
  ["gzip", gunzipSync],
  ["deflate", inflateSync],
  ["br", brotliDecompressSync],
]);
export const CODINGS = [...DECODERS.keys()];

/** Undefined if the content is not in that coding, or decodes to more than `mostBytes`. */
export function decode(coding: string, content: Buffer, mostBytes: number): Buffer | undefined {
  try {
    return DECODERS.get(coding)?.(content, { maxOutputLength: mostBytes + 1 });
  } catch {
    return undefined;
  }
}

const LEAST_TO_LOCATE = 4;
const MOST_TO_SEARCH = 2 ** 21;

/** Says how `content` differs from the bytes at `first`, if it does. It quotes none, since they may be private. */
export function difference(content: Buffer, bytes: Bytes, first: number): string | undefined {
  const known = bytes.subarray(first, first + content.length);
  if (known.equals(content.subarray(0, known.length))) return undefined;
  const found = content.length < LEAST_TO_LOCATE ? -1 : bytes.subarray(0, MOST_TO_SEARCH).indexOf(content);
  if (found >= 0) return `the bytes at ${found}-${found + content.length - 1}`;
  return `other bytes, from position ${first + known.findIndex((byte, at) => byte !== content[at])}`;
}

/** How long the content is, as far as that shows of one that was not read to its end. */
export function lengthOf({ complete, content, fields }: HttpResponse, expected: number): number {
  return complete ? content.length : Number(fields.get("content-length") ?? Math.max(content.length, expected));
}

/** A 200 to a GET. */
export function judgeWhole(ruling: Ruling, { file }: Representation, response: HttpResponse): void {
  const coding = codingOf(response.fields);
  if (coding !== "identity") {
    if (!response.complete || !DECODERS.has(coding)) return;
    const decoded = decode(coding, response.content, file.length);
    const wrong = decoded?.length === file.length ? difference(decoded, file, 0) : "other content, or none";
    const message = "a 200 with a Content-Encoding does not decode to the file";
    if (ruling.demand("http.coded-range", !wrong, message, `the file, in ${coding}`, `${wrong}`))
      ruling.exercised.add("http.whole");
    return;
  }
  const length = lengthOf(response, file.length);
  const wrong = difference(response.content, file, 0);
  const message = `a 200 holds ${length < file.length ? "less" : "more"} than the file`;
  if (
    ruling.demand("http.whole", length === file.length, message, `${file.length} bytes`, `${length} bytes`) &&
    ruling.demand("http.whole", !wrong, "a 200 holds wrong bytes", "the file", `${wrong}`)
  )
    ruling.delivered.push({ first: 0, last: response.content.length - 1 });
}
