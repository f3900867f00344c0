import fc from "fast-check";
import { MIB, unique } from "../../../fixtures/generators/binary.ts";
import { flip } from "../../../fixtures/generators/damage.ts";
import { at, uniqueReading } from "../../../fixtures/generators/ranges.ts";
import { now } from "../../targets/clock.ts";
import { keepBusy, upTo } from "../../targets/loops.ts";
import { assume, DAMAGED, expectOutcome, expectRefusal } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import type { Planner } from "../case/pass-plan.ts";
import { byWatching } from "../case/watching.ts";
import { property } from "../check.ts";
import type { Answer } from "../history/answer.ts";
import { fixed, only, SLOW_CASES, UNIQUE_READING } from "./support/shapes.ts";
import { expectSlice } from "./support/slices.ts";

/** Damages a byte that the first read's pass has been over, and sends that read again, and another, while that pass goes on. */
const laterReadsAfterDamage: Planner<Promise<Answer>[]> = async ({ owner, artifact }) => {
  const lease = await owner.open(artifact);
  return {
    send: () => lease.read(at(0, 10)),
    async meanwhile() {
      await artifact.damage(flip(0));
      const later = [lease.read(at(0, 10)), lease.read(at(8, 8))];
      // By the time a later call is answered, those have most likely arrived.
      await owner.lease(artifact).close();
      return later;
    },
  };
};

function expectRightOrRefused(read: Answer): void {
  expectOutcome(read, ["ok", ...DAMAGED]);
  if (read.outcome === "ok") expectSlice(read);
}

export const INTEGRITY_RACE_CHECKS = [
  property({
    id: "damage-among-busy-readers",
    covers: ["integrity.fresh-pass"],
    cost: ["much work"],
    ...only(MIB, 4 * MIB),
    async run(context, size) {
      const { artifact, lease } = await context.leased(unique(Math.min(size, context.largeBytes)));
      let damagedAt = Infinity;
      const reads: Answer[] = [];
      const read = async (): Promise<number> => reads.push(await lease.read(at(5_000, 10)));
      const busy = context.background(keepBusy(3, () => damagedAt === Infinity && reads.length < 500, read));
      await lease.mustRead();
      await context.sleep(2);
      await artifact.damage(flip(0));
      damagedAt = now();
      await Promise.all([read(), busy]);
      for (const late of reads.filter(({ sentAt }) => sentAt >= damagedAt)) expectRefusal(late, DAMAGED);
      assume(
        reads.some(({ sentAt, answeredAt }) => sentAt < damagedAt && answeredAt > damagedAt),
        "no other read was under way",
      );
    },
  }),

  property({
    id: "damage-behind-a-held-pass",
    covers: ["integrity.fresh-pass"],
    supplementary: true,
    requires: ["hold"],
    given: uniqueReading,
    cases: SLOW_CASES,
    async run(context, { binary }) {
      const { seen } = await midPass(context, binary, laterReadsAfterDamage);
      for (const read of seen) expectRefusal(await read, DAMAGED);
    },
  }),

  property({
    id: "damage-behind-a-watched-pass",
    covers: ["integrity.fresh-pass"],
    supplementary: true,
    cost: ["much work", "process", "mid-pass"],
    ...fixed,
    async run(context) {
      const { seen } = await byWatching(context, laterReadsAfterDamage, context.canHold ? 2 : undefined);
      for (const read of seen) expectRefusal(await read, DAMAGED);
    },
  }),

  property({
    id: "range-damaged-during-its-pass",
    covers: ["integrity.right-bytes"],
    supplementary: true,
    cost: ["mid-pass"],
    given: uniqueReading,
    examples: [UNIQUE_READING],
    cases: SLOW_CASES,
    async run(context, { binary, range }) {
      // A server that reads the slice again after its pass returns this damage.
      const { answer } = await midPass(context, binary, async ({ owner, artifact }) => {
        const lease = await owner.open(artifact);
        const offset = Math.min(range.offset, binary.size - 1);
        return { send: () => lease.read({ ...range, offset }), meanwhile: () => artifact.damage(flip(offset)) };
      });
      expectRightOrRefused(answer);
    },
  }),

  property({
    id: "range-damaged-and-repaired-under-reads",
    covers: ["integrity.right-bytes"],
    cost: ["much work"],
    given: fc.record({ size: fc.constantFrom(300_000, MIB), atEnd: fc.boolean() }),
    examples: [true, false].map((atEnd) => ({ size: MIB, atEnd })),
    cases: 0,
    async run(context, { size, atEnd }) {
      const { artifact, lease } = await context.leased(unique(size));
      const offset = atEnd ? size - 100 : 0;
      let reading = true;
      const flicker = async (): Promise<void> => {
        await artifact.damage(flip(offset));
        await context.sleep(0.5);
        await artifact.repair();
        await context.sleep(1);
      };
      await lease.mustRead(at(offset, 100));
      const flickering = context.background(keepBusy(1, () => reading && artifact.file?.inPlace !== false, flicker));
      context.defer(() => {
        reading = false;
        return flickering.catch(() => {});
      });
      await keepBusy(2, upTo(30), async () => expectRightOrRefused(await lease.read(at(offset, 100))));
      reading = false;
      await flickering;
    },
  }),
];
