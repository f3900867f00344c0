import { expect, test } from "vitest";
import { judgeExchange } from "./judge.ts";

const file = Buffer.from("abcdefghij");
const DATE = "Sat, 09 Mar 2024 15:04:05 GMT";
const EARLIER = "Fri, 08 Mar 2024 15:04:05 GMT";
const OWN = { etag: '"v1"', "last-modified": DATE };

function broken(asked, status: number, content = "", extra = {}) {
  const fields = new Map(Object.entries({ ...OWN, ...extra }));
  const response = { status, fields, trailers: new Map(), content: Buffer.from(content), complete: true, surplus: 0 };
  const representation = { file, data: file, fields: new Map(Object.entries(OWN)) };
  return judgeExchange(representation, { method: "GET", fields: asked }, response).findings.map((it) => it.requirement);
}
const label = (span: string) => ({ "content-range": `bytes ${span}` });

test.each([
  ["the range", { Range: "bytes=2-4" }, 206, "cde", label("2-4/10")],
  ["an ignored range", { Range: "bytes=2-4" }, 200, "abcdefghij"],
  ["less than was asked, of an unknown length", { Range: "bytes=2-8" }, 206, "de", label("3-4/*")],
  ["coalesced ranges", { Range: "bytes=7-8,1-2" }, 206, "bcdefghi", label("1-8/10")],
  ["a refusal of an invalid range", { Range: "bytes=4-2" }, 400],
  ["a refusal of overlapping ranges", { Range: "bytes=0-5,1-5,2-5" }, 416],
  ["a refusal of a number past 63 bits", { Range: `bytes=0-${2n ** 63n}` }, 416],
  ["200 to a later date", { "If-Modified-Since": "Sun, 10 Mar 2024 15:04:05 GMT" }, 200, "abcdefghij"],
  ["a cache that ignores If-Match", { "If-Match": '"v0"' }, 200, "abcdefghij", { age: "3" }],
])("%s is lawful", (_what, ...exchange) => expect(broken(...exchange)).toEqual([]));

test.each([
  ["http.range-bytes", { Range: "bytes=2-4" }, 206, "bcd", label("2-4/10")],
  ["http.content-range", { Range: "bytes=2-4" }, 206, "cd", label("2-4/10")],
  ["http.range-asked", { Range: "bytes=-2" }, 206, "abc", label("0-2/10")],
  ["http.satisfiable", { Range: "bytes=-20" }, 416, "", label("*/10")],
  ["http.whole", { Range: "bytes=2-" }, 200, "cdefghij"],
  ["http.if-range", { Range: "bytes=2-4", "If-Range": 'W/"v1"' }, 206, "cde", label("2-4/10")],
  ["http.if-match", { "If-Match": '"v0"' }, 200, "abcdefghij"],
  ["http.precedence", { "If-None-Match": '"v0"', "If-Modified-Since": DATE }, 304],
  ["http.ignored-dates", { "If-None-Match": '"v1"', "If-Modified-Since": EARLIER }, 200, "abcdefghij"],
  ["http.digest", {}, 200, "abcdefghij", { "repr-digest": "sha-256=:AAAA:" }],
])("one fault breaks %s alone", (id, ...exchange) => expect(broken(...exchange)).toEqual([id]));
