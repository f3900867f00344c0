import fc from "fast-check";
import { MIB } from "../../../fixtures/generators/binary.ts";
import { anyFile, RANGE_SHAPES, rangeCase } from "../../../fixtures/generators/http-ranges.ts";
import { tiling } from "../../../fixtures/generators/ranges.ts";
import type { ServedFile } from "../../../fixtures/generators/served-files.ts";
import { type Span, showSpan } from "../../../spec/judges/http/exchange.ts";
import { isSound } from "../answer.ts";
import { type HttpCheck, property } from "../check.ts";
import { Connection } from "../connection.ts";
import type { HttpContext } from "../context.ts";
import { modest, sized } from "./support.ts";

/** A server may send a few bytes at a time, and then the rest of a span is not worth the requests. */
const MOST_FOLLOW_UPS = 3;

/** Asks for a span, and then for whatever of it the server left out. */
async function fetchSpan(context: HttpContext, file: string, wanted: Span): Promise<void> {
  let span = wanted;
  for (let round = 0; round <= MOST_FOLLOW_UPS && span.first <= span.last; round++) {
    const answer = await context.ask(file, { fields: { Range: `bytes=${showSpan(span)}` } });
    const [got] = answer.ruling.delivered;
    if (!got || !isSound(answer)) return;
    if (answer.response?.status === 206) context.site.exercised.add("http.independent");
    span = got.first > span.first ? { ...span, last: got.first - 1 } : { ...span, first: got.last + 1 };
  }
}

/** Spans that cover a file, overlapping, with the first of them twice. */
function piecesOf({ name, size }: ServedFile, count: number, overlap: number): { file: string; span: Span }[] {
  const tiles = tiling(size, Math.ceil(size / count) + overlap + 1, overlap);
  return [...tiles, ...tiles.slice(0, 1)].map(({ offset, length }) => ({
    file: name,
    span: { first: offset, last: Math.min(offset + length, size) - 1 },
  }));
}

export function downloadChecks(files: ServedFile[]): HttpCheck[] {
  const names = files.map(({ name }) => name);
  const eachFile = { given: fc.constantFrom(...names), examples: names, cases: 0 };
  const askWhole = async (context: HttpContext, file: string): Promise<void> => void (await context.ask(file, {}));
  const long = sized(files, MIB, Infinity);
  return [
    property({
      id: "whole-files",
      covers: ["http.whole", "http.message", "http.responsive"],
      ...eachFile,
      run: askWhole,
    }),
    property({
      id: "form-of-validators",
      covers: ["http.validator-form"],
      requires: ["a validator field"],
      ...eachFile,
      examples: names.slice(0, 3),
      run: askWhole,
    }),
    property({
      id: "concurrent-pieces",
      covers: ["http.independent"],
      ranged: true,
      given: fc
        .tuple(
          fc.array(anyFile(sized(files, 256, MIB / 4)), { minLength: 1, maxLength: 2 }),
          fc.integer({ min: 2, max: 6 }),
          fc.nat(100),
          fc.array(fc.nat(99), { maxLength: 14, size: "max" }),
        )
        .map(([chosen, count, overlap, order]) =>
          chosen
            .flatMap((file) => piecesOf(file, count, overlap))
            .map((piece, at) => ({ piece, key: order[at] ?? 50 }))
            .sort((a, b) => a.key - b.key)
            .map(({ piece }) => piece),
        ),
      cases: 12,
      async run(context, pieces) {
        for (const { file } of pieces) await context.whole(context.site.file(file));
        const results = await Promise.allSettled(pieces.map(({ file, span }) => fetchSpan(context, file, span)));
        for (const result of results) if (result.status === "rejected") throw result.reason;
      },
    }),
    property({
      id: "one-connection",
      covers: ["http.independent", "http.message"],
      supplementary: true,
      given: fc.array(
        fc.record({
          asked: rangeCase(modest(files), fc.oneof(RANGE_SHAPES.satisfiable, RANGE_SHAPES.unsatisfiable)),
          ranged: fc.constantFrom(true, true, false),
        }),
        { minLength: 2, maxLength: 6, size: "max" },
      ),
      cases: 15,
      async run(context, requests) {
        const connection = new Connection(true);
        try {
          for (const { asked, ranged } of requests)
            if (!isSound(await context.ask(asked.file, { fields: ranged ? { Range: asked.range } : {}, connection })))
              return;
        } finally {
          connection.close();
        }
      },
    }),
    property({
      id: "cut-off-and-resumed",
      covers: ["http.responsive"],
      alsoTests: ["http.if-range"],
      given: fc.record({ file: anyFile(long).map(({ name }) => name), from: fc.nat(9), after: fc.nat(200_000) }),
      examples: long.slice(-1).flatMap(({ name }) => [0, 1].map((from) => ({ file: name, from, after: 0 }))),
      cases: 1,
      async run(context, { file, from, after }) {
        const cut = await context.ask(file, {
          fields: from > 0 ? { Range: `bytes=${from}-` } : {},
          hangUpAfter: after,
        });
        const [got] = cut.ruling.delivered;
        if (!got || !isSound(cut)) return;
        const value = context.site.features.has("a strong ETag") ? "its tag" : "its date";
        await context.ask(file, { fields: { Range: `bytes=${got.last + 1}-` }, conditions: { "If-Range": value } });
      },
    }),
  ];
}
