import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Gate } from "./gate.ts";

test("all work is done, and lone work never overlaps any other", async () => {
  const job = fc.record({ alone: fc.boolean(), arrives: fc.nat(8), turns: fc.nat(3) });
  const turns = async (count: number) => {
    for (let turn = 0; turn < count; turn++) await nextTurn();
  };
  await fc.assert(
    fc.asyncProperty(fc.array(job, { maxLength: 12 }), async (jobs) => {
      const gate = new Gate();
      const inside = new Set<(typeof jobs)[number]>();
      const done = jobs.map(async (it) => {
        await turns(it.arrives);
        await gate[it.alone ? "alone" : "shared"](async () => {
          inside.add(it);
          expect(inside.size === 1 || [...inside].every(({ alone }) => !alone)).toBe(true);
          await turns(it.turns);
          inside.delete(it);
        });
      });
      await Promise.all(done);
    }),
    { numRuns: 500 },
  );
});
