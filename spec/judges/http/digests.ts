import { hash } from "node:crypto";
import type { Bytes, HttpRequest, HttpResponse, Ruling } from "./exchange.ts";

/** The registered algorithms that can be checked here, with Node's names for them. */
const ALGORITHMS = new Map([
  ["sha-256", "sha256"],
  ["sha-512", "sha512"],
  ["sha", "sha1"],
  ["md5", "md5"],
]);
const MOST_TO_HASH = 2 ** 26;

/** The digests in a dictionary of byte sequences (RFC 8941), of which the last of a key counts. Undefined if malformed. */
export function parseDigests(value: string): Map<string, Buffer> | undefined {
  const digests = new Map<string, Buffer>();
  for (const member of value.replace(/"(?:[^"\\]|\\.)*"/g, '""').split(",")) {
    const [, key, base64 = ""] = /^([a-z*][a-z0-9_.*-]*)=:([A-Za-z0-9+/]*={0,2}):(?:;.*)?$/.exec(member.trim()) ?? [];
    if (key === undefined) return undefined;
    digests.set(key, Buffer.from(base64, "base64"));
  }
  return digests;
}

/** Many responses name the digest of one large file. */
const hashes = new WeakMap<Bytes, Map<string, string | undefined>>();

function hashOf(bytes: Bytes, algorithm: string): string | undefined {
  const known = hashes.get(bytes) ?? new Map<string, string | undefined>();
  hashes.set(bytes, known);
  if (!known.has(algorithm) && bytes.length <= MOST_TO_HASH) {
    const all = bytes.subarray(0, bytes.length);
    known.set(algorithm, all.length === bytes.length ? hash(algorithm, all, "base64") : undefined);
  }
  return known.get(algorithm);
}

export const digestIn = ({ fields, trailers }: HttpResponse, name: "Repr-Digest" | "Content-Digest"): string =>
  [fields, trailers].flatMap((section) => section.get(name.toLowerCase()) || []).join(", ");

/** `data` is the representation's, in the coding of this response, where that is known. */
export function judgeDigests(ruling: Ruling, { method }: HttpRequest, response: HttpResponse, data?: Bytes): void {
  const { status, content, complete } = response;
  const subjects = [
    ["Repr-Digest", data],
    ["Content-Digest", complete && status !== 304 ? content : undefined],
  ] as const;
  for (const [name, bytes] of subjects) {
    const value = digestIn(response, name);
    if (value === "") continue;
    const digests = parseDigests(value);
    ruling.demand("http.digest", !!digests, `a ${name} is malformed`, "such as sha-256=:BASE64:", value);
    for (const [key, algorithm] of ALGORITHMS) {
      const stated = digests?.get(key)?.toString("base64");
      const right = stated === undefined ? undefined : bytes && hashOf(bytes, algorithm);
      const message = `the ${name} of ${method === "HEAD" ? "a response to HEAD" : `a ${status}`} is wrong`;
      if (right) ruling.demand("http.digest", stated === right, message, `${key}=:${right}:`, `${key}=:${stated}:`);
    }
  }
}
