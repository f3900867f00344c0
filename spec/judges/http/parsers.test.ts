import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDigests } from "./digests.ts";
import { parseAnyDate, parseContentRange, parseDate, parseRange, parseTag, parseTags, showTag } from "./fields.ts";
import { parseMultipart } from "./multipart.ts";
import { ResponseReader } from "./response-reader.ts";

const holds = (property) => fc.assert(property, { seed: 1, numRuns: 300 });
const bytes = fc.uint8Array({ maxLength: 60 }).map((it) => Buffer.from(it));
const latin1 = (text: string) => Buffer.from(text, "latin1");

const FRAMINGS = {
  sized: (pieces: Buffer[]) => [latin1(`Content-Length: ${Buffer.concat(pieces).length}\r\n\r\n`), ...pieces],
  chunked: (pieces: Buffer[]) => [
    latin1("Transfer-Encoding: chunked\r\n\r\n"),
    ...pieces.flatMap((it) => (it.length > 0 ? [latin1(`${it.length.toString(16)};x=y\r\n`), it, latin1("\r\n")] : [])),
    latin1("0\r\nRepr-Digest: late\r\n\r\n"),
  ],
};
const message = fc
  .record({ pieces: fc.array(bytes, { maxLength: 4 }), framing: fc.constantFrom("sized", "chunked") })
  .map(({ pieces, framing }) => ({
    framing,
    content: Buffer.concat(pieces),
    wire: Buffer.concat([
      latin1("HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 206 \r\nVary: a\r\nvary:  b \r\n"),
      ...FRAMINGS[framing](pieces),
    ]),
  }));

function read(wire: Buffer, step = wire.length || 1, method = "GET") {
  const reader = new ResponseReader(method);
  for (let at = 0; at < wire.length; at += step) reader.push(wire.subarray(at, at + step));
  return reader;
}

test("a date is the same in each of its three forms", () => {
  const forms = ["Tue, 09 Mar 1999 15:04:05 GMT", "Tuesday, 09-Mar-99 15:04:05 GMT", "Tue Mar  9 15:04:05 1999"];
  expect(forms.map(parseAnyDate)).toEqual(forms.map(() => Date.UTC(1999, 2, 9, 15, 4, 5)));
  expect(parseAnyDate("Monday, 09-Mar-99 15:04:05 GMT")).toBeUndefined();
});

test("a response is read the same however it is split, and what follows it is counted", () =>
  holds(
    fc.property(message, fc.integer({ min: 1, max: 50 }), bytes, ({ wire, content, framing }, step, extra) => {
      const response = read(Buffer.concat([wire, extra]), step).response();
      expect(response).toMatchObject({ status: 206, complete: true, content, surplus: extra.length });
      expect(response?.fields.get("vary")).toBe("a, b");
      expect(response?.trailers.get("repr-digest")).toBe(framing === "chunked" ? "late" : undefined);
    }),
  ));

test("a response that is cut short is never complete", () =>
  holds(
    fc.property(message, fc.nat(), ({ wire }, at) => {
      const reader = read(wire.subarray(0, at % wire.length));
      reader.end();
      expect([reader.done, reader.malformed]).toEqual([false, undefined]);
    }),
  ));

test("a damaged response gets one reading, however it is split", () =>
  holds(
    fc.property(message, fc.nat(), bytes, ({ wire }, at, noise) => {
      const damaged = Buffer.from(wire);
      noise.copy(damaged, at % wire.length);
      const [whole, split] = [read(damaged), read(damaged, 1)];
      expect([split.malformed, split.response()]).toEqual([whole.malformed, whole.response()]);
    }),
  ));

test("an endless header is cut off, and a response to HEAD ends with its header", () => {
  expect(read(latin1(`HTTP/1.1 200 OK\r\n${"A: b\r\n".repeat(20_000)}`)).malformed).toMatch(/too long/);
  const head = read(latin1("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc"), 5, "HEAD").response();
  expect(head).toMatchObject({ complete: true, surplus: 3 });
});

test("multipart gives back its parts, also those that nearly hold the delimiter, and is refused when cut", () => {
  const content = fc.oneof(bytes, fc.constantFrom("\r\n", "\r\n--b+(x", "--b+(\r\n.", "\r\n\r\n").map(latin1));
  const safe = content.filter((it) => !it.toString().startsWith("--"));
  holds(
    fc.property(
      fc.array(safe, { minLength: 1, maxLength: 4 }),
      fc.constantFrom("", "\r\n", "Hi\r\n"),
      (parts, before) => {
        const framed = parts.flatMap((it, at) => [latin1(`--b+( \r\nN: ${at}\r\n\r\n`), it, latin1("\r\n")]);
        const body = Buffer.concat([latin1(before), ...framed, latin1("--b+(--")]);
        const type = 'multipart/byteranges; Boundary="b+("';
        expect(parseMultipart(type, body)).toEqual(
          parts.map((it, at) => ({ content: it, fields: new Map([["n", `${at}`]]) })),
        );
        expect(parseMultipart(type, body.subarray(0, -1))).toBeTypeOf("string");
      },
    ),
  );
});

test("a Content-Range is valid exactly when its numbers are in order", () =>
  holds(
    fc.property(fc.nat(9), fc.nat(9), fc.nat(9), (first, last, length) => {
      const expected = first <= last && last < length ? { first, last, length } : undefined;
      expect(parseContentRange(`bytes ${first}-${last}/${length}`)).toEqual(expected);
    }),
  ));

test("a range selects what slicing does", () =>
  holds(
    fc.property(fc.nat(12), fc.nat(12), fc.nat(9), (from, more, length) => {
      const all = Array.from({ length }, (_, at) => at);
      const slices = [all.slice(from, from + more + 1), all.slice(from), more > 0 ? all.slice(-more) : []];
      const spans = slices.filter((it) => it.length > 0).map((it) => ({ first: it[0], last: it.at(-1) }));
      expect(parseRange(`bytes=${from}-${from + more}, ${from}-,-${more}`, length)).toMatchObject({ spans });
    }),
  ));

test("tags, dates and digests come back as they were written", () => {
  const tag = fc.record({ weak: fc.boolean(), opaque: fc.stringMatching(/^[!#-~]*$/) }, { noNullPrototype: true });
  holds(fc.property(fc.array(tag), (tags) => void expect(parseTags(tags.map(showTag).join(", "))).toEqual(tags)));
  holds(
    fc.property(fc.nat(2 ** 31 - 1), (seconds) => parseDate(new Date(seconds * 1000).toUTCString()) === seconds * 1000),
  );
  holds(
    fc.property(bytes, (it) => {
      expect(parseDigests(`md5=::, sha-256=:${it.toString("base64")}:;note="a, b"`)?.get("sha-256")).toEqual(it);
    }),
  );
  expect(["abc", 'w/"a"', '"a", "b"', '"a b"'].map(parseTag)).toEqual(Array(4).fill(undefined));
  expect([parseDate("2024-03-09"), parseDigests("SHA-256=abc")]).toEqual([undefined, undefined]);
});

test("no text makes a parser throw", () =>
  holds(
    fc.property(fc.string({ unit: fc.constantFrom(...'bytes=-,/*"W: ;019\r\n\\(') }), (text) => {
      for (const parse of [parseContentRange, parseDate, parseTag, parseDigests]) parse(text);
      parseRange(`bytes=${text}`, 5);
      parseMultipart(`multipart/byteranges; boundary=${text}`, latin1(text));
    }),
  ));
