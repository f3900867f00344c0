import fc from "fast-check";
import { LARGE_BYTES, MIB, unique } from "../../../fixtures/generators/binary.ts";
import * as damages from "../../../fixtures/generators/damage.ts";
import { type Change, type Damaged, flip } from "../../../fixtures/generators/damage.ts";
import { at, uniqueReading } from "../../../fixtures/generators/ranges.ts";
import type { CaseContext } from "../case/context.ts";
import { DAMAGED, expectOutcome, expectRefusal, expectSuccess } from "../case/expect.ts";
import { property } from "../check.ts";
import { fixed, only, UNIQUE_READING } from "./support/shapes.ts";
import { expectSlice } from "./support/slices.ts";

/** The damage comes before any read, so that no memory of an earlier one is to blame. */
async function expectCaught(context: CaseContext, { binary, range, damage }: Damaged): Promise<void> {
  const { artifact, lease } = await context.leased(binary);
  await artifact.damage(damage);
  if ("at" in damage) context.steps.reach("damage position", damages.positionClass(damage.at, range, binary.size));
  expectRefusal(await lease.read(range), "integrity_failed");
  // A target may have put the file away by now. Two at once, since a shared pass must fail each of its reads.
  for (const read of await Promise.all([lease.read(range), lease.read(range)])) expectRefusal(read, DAMAGED);
}

const of = (size: number, range: Damaged["range"], ...all: Change[]): Damaged[] =>
  all.map((damage) => ({ binary: unique(size), range, damage }));

const AGAIN = ["the same range", "another range", "a new lease", "an equal artifact"] as const;

export const INTEGRITY_CHECKS = [
  property({
    id: "damage-inside-the-range",
    covers: ["integrity.inside-range"],
    given: damages.damageInside,
    examples: [...of(20_000, at(100, 50), flip(100), flip(149), { kind: "swap", at: 120 }), ...of(16, at(0), flip(15))],
    run: expectCaught,
  }),

  property({
    id: "damage-outside-the-range",
    covers: ["integrity.outside-range"],
    given: damages.damageOutside,
    cases: 12,
    examples: [
      ...of(200_001, at(70_000, 100), ...[0, 65_535, 69_999, 70_100, 131_072, 196_608, 200_000].map(flip)),
      ...of(131_072, at(0), flip(131_071), { kind: "swap", at: 100_000 }, { kind: "same CRC-32", at: 100_000 }),
      ...of(131_072, at(131_000), flip(0)),
      ...of(100, at(0, 10), flip(99)),
    ],
    run: expectCaught,
  }),

  property({
    id: "damage-in-a-large-artifact",
    covers: ["integrity.outside-range", "integrity.every-read"],
    cost: ["much work"],
    ...only({ size: 2 * MIB + 1, shares: [1, 0.55] }, { size: LARGE_BYTES, shares: [0.83, 0.07, 0.47, 1] }),
    async run(context, { size: wanted, shares }) {
      const size = Math.min(wanted, context.largeBytes);
      const { artifact, lease } = await context.leased(unique(size));
      for (const [round, share] of shares.entries()) {
        await artifact.damage(flip(Math.floor((size - 1) * share)));
        expectRefusal(
          await lease.read(at(0, 10)),
          round ? DAMAGED : "integrity_failed",
          round ? "integrity.every-read" : undefined,
        );
        await artifact.repair();
        if ((await lease.read(at(0, 10))).outcome !== "ok") return;
      }
    },
  }),

  property({
    id: "damage-after-good-reads",
    covers: ["integrity.every-read"],
    given: fc.record({
      damaged: damages.damageAnywhere,
      again: fc.constantFrom(...AGAIN),
      reads: fc.integer({ min: 1, max: 3 }),
      keepTimes: fc.constant<boolean>(false),
    }),
    examples: AGAIN.flatMap((again, index) =>
      of(70_000, at(0), flip(index % 2 ? 10 : 69_000), { ...flip(10), newFile: true }).map((damaged) => ({
        damaged,
        again,
        reads: index ? 1 : damaged.damage.newFile ? 12 : 110,
        keepTimes: index < 2,
      })),
    ),
    async run(context, { damaged: { binary, range, damage }, again, reads, keepTimes }) {
      const owner = await context.grant();
      const artifact = await owner.retain(binary, { keepTimes });
      const equal = again === "an equal artifact" ? await owner.retain(binary, { copyOf: artifact }) : undefined;
      const [lease, other] = [await owner.open(artifact), await owner.open(equal ?? artifact)];
      const first = again === "a new lease" || equal ? other : lease;
      for (let count = 0; count < reads; count++) await first.mustRead(range);
      await artifact.damage(damage);
      // For a server that remembers, or shares, passes by hash. The two may share a file, so either outcome is right.
      if (equal) void other.read(range);
      expectRefusal(
        await lease.read(again === "another range" ? at(range.offset >> 1, 1) : range),
        equal ? DAMAGED : "integrity_failed",
      );
      // For a server that verifies only some of the reads of a source that it has come to trust.
      if (reads > 3) for (let count = 0; count < 3; count++) expectRefusal(await lease.read(range), DAMAGED);
    },
  }),

  property({
    id: "damage-before-the-open",
    covers: ["integrity.every-read"],
    given: damages.damageAnywhere,
    async run(context, { binary, range, damage }) {
      const { owner, artifact } = await context.retained(binary);
      await artifact.damage(damage);
      const lease = owner.lease(artifact);
      const open = await lease.open();
      expectOutcome(open, ["ok", "integrity_failed"], "open.result");
      if (open.outcome === "ok") expectRefusal(await lease.read(range), "integrity_failed");
    },
  }),

  property({
    id: "source-cut-or-grown",
    covers: ["integrity.length"],
    given: damages.damagedLength,
    examples: [
      ...of(20_000, at(0, 10), ...[19_999, 10, 0].map((to) => ({ kind: "cut" as const, to })), { kind: "grow", by: 1 }),
      ...of(
        131_072,
        at(0),
        { kind: "cut", to: 65_536 },
        { kind: "grow", by: 1 },
        { kind: "grow by zeros", by: 65_536 },
      ),
      ...of(
        20_000,
        at(19_000),
        { kind: "cut", to: 100 },
        { kind: "cut", to: 19_500 },
        { kind: "grow by zeros", by: 1 },
      ),
      { binary: unique(20_000, "zeros at the edges"), range: at(0), damage: { kind: "cut", to: 19_997 } },
    ],
    run: expectCaught,
  }),

  property({
    id: "source-removed",
    covers: ["integrity.missing"],
    given: fc.record({ reading: uniqueReading, reads: fc.nat(1) }),
    examples: [0, 1, 20].map((reads) => ({ reading: UNIQUE_READING, reads })),
    async run(context, { reading: { binary, range }, reads }) {
      const { artifact, lease } = await context.leased(binary);
      for (let count = 0; count < reads; count++) await lease.mustRead(range);
      await artifact.damage({ kind: "remove" });
      expectRefusal(await lease.read(range), "source_unavailable");
    },
  }),

  property({
    id: "damage-to-the-smallest-artifacts",
    covers: ["integrity.inside-range", "read.at-end"],
    supplementary: true,
    cost: ["much work", "process"],
    ...fixed,
    async run(context) {
      context.spoil();
      const [empty, tiny] = [await context.leased(unique(0)), await context.leased(unique(1))];
      await tiny.artifact.damage(flip(0));
      expectRefusal(await tiny.lease.read(), "integrity_failed", "integrity.inside-range");
      for (const damage of [{ kind: "grow", by: 1 }, { kind: "remove" }] as const) {
        await empty.artifact.damage(damage);
        expectRefusal(await empty.lease.read(), DAMAGED, "read.at-end");
        await empty.artifact.repair();
      }
    },
  }),

  property({
    id: "damage-is-contained",
    covers: ["integrity.contained"],
    given: fc.tuple(fc.oneof(damages.damageAnywhere, damages.damagedLength), fc.boolean()),
    examples: of(20_000, at(0), flip(5), flip(6), { kind: "cut", to: 100 }, { kind: "grow", by: 1 }).map(
      (it, index): [Damaged, boolean] => [it, index === 0],
    ),
    async run(context, [{ binary, range, damage }, remove]) {
      const { owner, artifact, lease } = await context.leased(binary);
      const sound = await owner.open(await owner.retain(binary));
      await artifact.damage(remove ? { kind: "remove" } : damage);
      const [, beside] = await Promise.all([lease.read(range), sound.read(range)]);
      expectSlice(beside);
      expectSlice(await sound.read(range));
      expectSuccess(await owner.lease(sound.artifact).open());
      await artifact.repair();
      expectOutcome(await lease.read(range), ["ok", ...DAMAGED]);
    },
  }),
];
