import fc from "fast-check";
import { expect, test } from "vitest";
import { clockOffset } from "./clock.ts";

const START = 1_800_000_000_000;

const exchange = (sentAt: number, tookMs: number, date?: number) => ({
  sentAt,
  answeredAt: sentAt + tookMs,
  reply: { body: {}, date },
});
const dated = (time: number) => Math.floor(time / 1_000) * 1_000;
const timings = fc.array(fc.record({ at: fc.nat(3_000), tookMs: fc.nat(300), staleMs: fc.nat(1_000) }), {
  minLength: 1,
});

test("the bounds hold a skewed clock's true offset", () => {
  fc.assert(
    fc.property(timings, fc.integer({ min: -10_000, max: 10_000 }), (all, skew) => {
      const { least, most } = clockOffset(
        all.map(({ at, tookMs }) => exchange(START + at, tookMs, dated(START + at + tookMs / 2 + skew))),
      );
      return least <= skew && skew <= most;
    }),
    { numRuns: 2_000 },
  );
});

test("they hold the offset 0 of a server that reuses its Date header", () => {
  fc.assert(
    fc.property(timings, (all) => {
      const { least, most } = clockOffset(
        all.map(({ at, tookMs, staleMs }) => exchange(START + at, tookMs, dated(START + at - staleMs))),
      );
      return least <= 0 && most >= 0;
    }),
    { numRuns: 2_000 },
  );
});

test("answers on both sides of a second's end make them tight", () => {
  expect(clockOffset([exchange(START - 20, 5, START - 1_000), exchange(START + 10, 5, START)])).toEqual({
    least: -65,
    most: 70,
  });
});
