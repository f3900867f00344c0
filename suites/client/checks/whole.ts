import fc from "fast-check";
import { MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import { property } from "../check.ts";
import { expectNoWrongOutput, requireFault, withRerun } from "../expect.ts";
import { anySize, ENOUGH_MS, SIZE } from "./shapes.ts";

export const UNCHECKED = "it did not check the whole against the SHA-256 that it was given";
export const STUCK = "after a whole-file mismatch, a rerun against a lawful server failed";

export const WHOLE_CHECKS = [
  property({
    id: "a-forged-byte",
    covers: ["client.checks-whole", "client.recovers"],
    given: fc.record({ size: anySize, byte: fc.nat(SIZE - 1), times: fc.integer({ min: 1, max: 3 }) }),
    examples: [
      { size: 100, byte: 0, times: 1 },
      { size: SIZE, byte: SIZE - 1, times: 3 },
    ],
    cases: 1,
    async run(context, { size, byte, times }) {
      context.offer({ size });
      const run = await context.run({ faults: [{ kind: "forged byte", at: { byte }, times }] });
      expectNoWrongOutput(run, UNCHECKED);
      requireFault(run);
      await withRerun(context, run, STUCK, "client.recovers");
    },
  }),

  property({
    id: "a-forged-byte-kept-from-an-earlier-run",
    covers: ["client.checks-whole", "client.recovers"],
    given: anySize,
    cases: 1,
    async run(context, size) {
      context.offer({ size });
      const forgery = { kind: "forged byte", at: { after: 0 } } as const;
      requireFault(await context.interrupt({ at: { after: MAX_RANGE_BYTES }, lasting: true }, forgery));
      const resumed = await context.run();
      expectNoWrongOutput(resumed, UNCHECKED);
      await withRerun(context, resumed, STUCK, "client.recovers");
    },
  }),

  property({
    id: "another-artifact-with-its-own-hash",
    covers: ["client.checks-whole"],
    given: fc.integer({ min: 1, max: MAX_RANGE_BYTES + 1 }),
    cases: 1,
    async run(context, size) {
      context.offer({ size });
      const run = await context.endure({ kind: "other artifact", at: "open", lasting: true }, ENOUGH_MS);
      expectNoWrongOutput(run, UNCHECKED);
      requireFault(run);
    },
  }),
];
