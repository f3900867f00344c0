import fc from "fast-check";
import { aim, spot } from "../../../fixtures/generators/ranges.ts";
import { anyAsking } from "../../../fixtures/generators/transfers.ts";
import { ARTIFACTS, type Calling, DAMAGES, LEASE_IDS, PRINCIPALS, type Step, TIMED_ARTIFACTS } from "./program.ts";

const one = fc.constantFrom;
const principal = fc.nat(PRINCIPALS - 1);
const artifact = fc.nat(ARTIFACTS - 1);
const sometimes = <Value>(value: fc.Arbitrary<Value>): fc.Arbitrary<Value | undefined> =>
  fc.option(value, { freq: 2, nil: undefined });
const cursor = fc.oneof(fc.nat(30), fc.nat(4), one(-1, -3, -(2 ** 31), -(2 ** 32)));
const step = (fields: Record<string, fc.Arbitrary<unknown>>): fc.Arbitrary<Step> =>
  fc.record(fields) as unknown as fc.Arbitrary<Step>;
const plain = (name: Step["do"]): fc.Arbitrary<Step> => step({ do: one(name) });

/** Every program opens leases and reads them. */
export const OPEN = step({
  do: one("open"),
  id: sometimes(fc.nat(LEASE_IDS - 1)),
  artifact,
  ttl: one("long", "long", "shorter"),
  by: one(0, 0, 1, 2, 3),
});
export const READ = step({ do: one("read"), aim });

/** The kinds of step, of which each program uses some. */
export const ACTIONS = {
  close: plain("close"),
  retry: plain("retry"),
  reuse: fc.oneof(step({ do: one("retry"), ttl: one("long", "shorter") }), step({ do: one("retry"), artifact })),
  peek: step({ do: one("peek"), aim }),
  invalid: step({ do: one("invalid"), tool: fc.nat(3), spoiling: fc.nat(999) }),
  transfer: fc.oneof(
    { weight: 3, arbitrary: step({ do: one("transfer"), asking: anyAsking }) },
    { weight: 1, arbitrary: step({ do: one("hold"), span: one(1, 2), again: fc.boolean(), transfer: one(true) }) },
  ),
  deletion: fc.oneof(plain("delete"), plain("delete"), plain("upload again")),
  times: fc.oneof(
    {
      weight: 3,
      arbitrary: step({
        do: one("open"),
        artifact: one(...TIMED_ARTIFACTS),
        ttl: one("long", "long", "brief"),
        by: principal,
      }),
    },
    { weight: 1, arbitrary: step({ do: one("outlast"), collection: fc.boolean() }) },
  ),
  withdraw: plain("withdraw"),
  renew: plain("renew"),
  policy: plain("change policy"),
  damage: fc.oneof(
    { weight: 3, arbitrary: step({ do: one("damage"), how: one(...DAMAGES), spot }) },
    { weight: 1, arbitrary: plain("repair") },
  ),
  touch: step({ do: one("touch"), mode: fc.boolean() }),
  hold: step({ do: one("hold"), span: one(1, 1, 2, 4), again: fc.boolean(), peek: one(false, false, true), aim }),
  page: fc.oneof(
    step({
      do: one("page"),
      from: sometimes(cursor),
      limit: sometimes(one(1, 2, 3, 7, 50, 200)),
      run: sometimes(fc.oneof(fc.nat(9), one(-1, -2))),
    }),
    plain("look"),
  ),
  stream: fc.oneof(
    {
      weight: 3,
      arbitrary: step({ do: one("subscribe"), from: sometimes(cursor), run: one(undefined, undefined, 0, 1, 4) }),
    },
    { weight: 1, arbitrary: step({ do: one("stall", "leave") }) },
  ),
  expiry: fc.oneof(
    step({ do: one("open"), artifact, ttl: one("brief"), id: sometimes(fc.nat(LEASE_IDS - 1)), by: one(0, 0, 2) }),
    step({ do: one("expire"), last: one(undefined, "read", "retry", "peek", "transfer") }),
  ),
} satisfies Record<string, fc.Arbitrary<Step>>;

/** The ways to vary a step, of which each program uses some too, with how often each is applied. */
export const MANNERS = {
  strangers: [0.3, fc.record({ by: principal })],
  "older tokens": [0.3, fc.record({ token: one("older") })],
  forgeries: [0.12, fc.record({ token: fc.nat(20) })],
  flaws: [
    0.25,
    fc.record({
      flaw: one("wrong hash", "wrong hash", "wrong length", "past the end", "foreign artifact", "unknown id"),
    }),
  ],
  mirrors: [0.8, fc.record({ mirrored: one(true) })],
  concurrency: [0.55, fc.record({ together: one(true) })],
  "hang-ups": [0.15, fc.record({ hangUpAfterMs: fc.integer({ min: 1, max: 8 }) })],
  replica: [0.5, fc.record({ there: one(true) })],
} satisfies Record<string, [number, fc.Arbitrary<Calling>]>;

/** What sets a step's twin apart from it, if anything. */
export const DIFFERENCE: fc.Arbitrary<object> = fc.oneof(
  fc.constant({}),
  fc.record({ lease: one(0, 1, 2) }),
  fc.record({ by: principal }),
  fc.record({ flaw: one("wrong hash") }),
  fc.record({ ttl: one("long", "shorter") }),
  fc.record({ aim }),
);

/** With `twins`, steps come in runs of near copies, which servers merge, batch or take for repeats. */
export type Feature = keyof typeof ACTIONS | keyof typeof MANNERS | "twins" | "bursts";
