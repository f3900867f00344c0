import fc from "fast-check";
import { BAD_PIECES, type Fault, NON_ANSWERS } from "../../../fixtures/msw/index.ts";
import { Late, Violation } from "../../engine/check.ts";
import { property } from "../check.ts";
import type { ClientContext } from "../context.ts";
import { expectNoRepeat, expectNoWrongOutput, repeatIn, requireFault, withRerun } from "../expect.ts";
import { coverage } from "../repeats.ts";
import type { Run } from "../run.ts";
import { anyByte, anyMidway, anySize, ENOUGH_MS, MIDWAY, SIZE } from "./shapes.ts";

const KINDS = [...BAD_PIECES, ...NON_ANSWERS];

const AT_THE_EDGES: Fault[] = [
  { kind: "wrong hash", at: { byte: 0 } },
  { kind: "wrong hash", at: { byte: SIZE - 1 }, times: 2 },
  { kind: "less data than declared", at: { byte: SIZE - 1 } },
];

function expectOnlyGoodPieces(runs: Run[], size: number, fault: Fault): void {
  const given = runs.flatMap(({ calls }) => calls.flatMap(({ answer }) => answer?.gives ?? []));
  const unchecked = coverage(size, given).indexOf(0);
  if (unchecked >= 0) {
    throw new Violation({
      message: `it kept a bad piece (${fault.kind})`,
      expected: "another read of those bytes, or exit 1",
      actual: `exit 0, though byte ${unchecked} never came in a good piece`,
    });
  }
}

async function meet(context: ClientContext, fault: Fault): Promise<Run[]> {
  return finishAfter(context, await context.run({ faults: [context.afterLull(fault)] }), fault);
}

function finishAfter(context: ClientContext, run: Run, fault: Fault): Promise<Run[]> {
  expectNoWrongOutput(run, `it took a bad answer (${fault.kind}) for a piece`);
  requireFault(run);
  return withRerun(context, run, `after a bad answer (${fault.kind}), a rerun against a lawful server failed`);
}

export const PIECE_CHECKS = [
  property({
    id: "a-bad-piece",
    covers: ["client.checks-pieces"],
    given: fc.record({
      size: anySize,
      fault: fc.record<Fault>({
        kind: fc.constantFrom(...KINDS),
        at: fc.oneof(anyMidway, anyByte),
        times: fc.integer({ min: 1, max: 2 }),
      }),
    }),
    examples: [...KINDS.map((kind) => ({ kind, at: MIDWAY })), ...AT_THE_EDGES].map((fault) => ({ size: SIZE, fault })),
    cases: 2,
    async run(context, { size, fault }) {
      context.offer({ size });
      const runs = await meet(context, fault);
      expectOnlyGoodPieces(runs, size, fault);

      // One that notices only by the whole hash throws good pieces away. So does one that keeps none, whatever befalls it.
      const repeat = repeatIn(context, runs);
      if (!repeat) return;
      context.forget();
      expectNoRepeat(context, await meet(context, { ...fault, kind: "dropped connection" }));
      throw new Late({
        ...repeat,
        requirement: "client.checks-pieces",
        message: `a bad piece (${fault.kind}) cost it good ones, as if only the whole hash showed it; a dropped connection does not`,
      });
    },
  }),

  // Shows what a client does at its last try, and what it has saved of a piece that it never got a good copy of.
  property({
    id: "a-piece-that-stays-bad",
    covers: ["client.checks-pieces"],
    given: fc.record({ kind: fc.constantFrom(...BAD_PIECES), byte: fc.nat(SIZE - 1) }),
    examples: [{ kind: "wrong hash", byte: SIZE >> 1 }],
    cases: 1,
    async run(context, { kind, byte }) {
      context.offer({ size: SIZE });
      const fault = { kind, at: { byte }, times: Infinity };
      expectOnlyGoodPieces(await finishAfter(context, await context.endure(fault, ENOUGH_MS), fault), SIZE, fault);
    },
  }),
];
