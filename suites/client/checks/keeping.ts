import fc from "fast-check";
import { type Fault, SETBACKS } from "../../../fixtures/msw/index.ts";
import { MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import { property } from "../check.ts";
import { expectFinished, expectNoRepeat, requireKeptPieces, withRerun } from "../expect.ts";
import { anyMidway, anySize, MIDWAY, SIZE } from "./shapes.ts";

export const NO_RESUMPTION = "a rerun on the same state directory failed against a lawful server";

export const KEEPING_CHECKS = [
  property({
    id: "kills-and-reruns",
    covers: ["client.keeps-pieces", "client.no-partial-file"],
    // A silence that does not last leaves a gap among the pieces of a client that reads several at once.
    given: fc.record({ size: anySize, at: anyMidway, lasting: fc.boolean(), kills: fc.integer({ min: 1, max: 2 }) }),
    examples: [
      { size: SIZE, at: MIDWAY, lasting: true, kills: 2 },
      { size: SIZE, at: { after: 1 }, lasting: false, kills: 1 },
      // So many kept pieces that a cap on them, or their names' order as text, shows.
      { size: 10 * SIZE, at: { after: 9 * SIZE }, lasting: true, kills: 1 },
    ],
    cases: 1,
    async run(context, { size, at, lasting, kills }) {
      context.offer({ size });
      const first = await context.interrupt({ at, lasting });
      requireKeptPieces(context, first);
      const runs = [first];
      if (kills > 1) runs.push(await context.interrupt({ at: { after: 1 }, lasting }));
      const last = runs.pop() ?? first;
      runs.push(...(await withRerun(context, last, NO_RESUMPTION, "client.finishes")));
      expectFinished(runs.at(-1) ?? last, NO_RESUMPTION, "client.finishes");
      expectNoRepeat(context, runs);
    },
  }),

  property({
    id: "setbacks-cost-no-pieces",
    covers: ["client.keeps-pieces"],
    given: fc.record({
      size: anySize,
      faults: fc.array(fc.record<Fault>({ kind: fc.constantFrom(...SETBACKS, "expiry"), at: anyMidway }), {
        minLength: 1,
        maxLength: 2,
      }),
    }),
    examples: (
      [
        [{ kind: "revocation", at: MIDWAY, lasting: true }],
        [
          { kind: "dropped connection", at: { after: 1 } },
          { kind: "dropped connection", at: { after: 2 * MAX_RANGE_BYTES }, times: 2 },
        ],
        [{ kind: "unavailable", at: MIDWAY }],
        [{ kind: "expiry", at: MIDWAY }],
      ] satisfies Fault[][]
    ).map((faults) => ({ size: SIZE, faults })),
    cases: 1,
    async run(context, { size, faults }) {
      context.offer({ size });
      const run = await context.run({ faults: faults.map((fault) => context.afterLull(fault)) });
      requireKeptPieces(context, run);
      expectNoRepeat(context, await withRerun(context, run, NO_RESUMPTION, "client.finishes"));
    },
  }),
];
