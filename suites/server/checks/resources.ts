import { MIB, unique } from "../../../fixtures/generators/binary.ts";
import { type Damage, flip } from "../../../fixtures/generators/damage.ts";
import { at } from "../../../fixtures/generators/ranges.ts";
import { MAX_BLOCK_BYTES } from "../../../spec/limits.ts";
import { Lacking } from "../../engine/check.ts";
import { poll } from "../../targets/clock.ts";
import { keepBusy, times, upTo } from "../../targets/loops.ts";
import { median } from "../../targets/percentile.ts";
import type { Lease } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { BEYOND_GARBAGE_BYTES, type Cost, costOf, report } from "../case/cost.ts";
import { expectThat } from "../case/expect.ts";
import { idleTree } from "../case/watching.ts";
import { property } from "../check.ts";
import type { Answer } from "../history/answer.ts";
import { fixed } from "./support/shapes.ts";

/** Several times what any processor hashes with SHA-256. */
const IMPOSSIBLE_BYTES_PER_MS = 8_000_000;
/** A pass over less could be mistaken for the loading of code, or for garbage that waits to be collected. */
const STANDS_OUT_BYTES = 8 * MIB;
const READS = 5;
const DAMAGES: Damage[] = [flip(200_000), { kind: "cut", to: 100 }, { kind: "directory" }];

function expectSmallBlocks(costs: Cost[]): void {
  // Loading code can raise one read's mean, and a database's small reads can lower another's.
  const block = median(costs.map((cost) => cost.largestMeanRead));
  expectThat(
    block <= MAX_BLOCK_BYTES,
    "the target reads in blocks over the limit",
    `at most ${MAX_BLOCK_BYTES} bytes a call`,
    `${Math.round(block)} on average`,
  );
}

/** A server may take a source that seems small enough in one call. Only many reads of one stand out. */
async function costsOfSmallSources(context: CaseContext): Promise<Cost[]> {
  const { lease } = await context.leased(unique(2 * MAX_BLOCK_BYTES - 100));
  const readOften = async (): Promise<Answer> => {
    for (let count = 0; count < 20; count++) await lease.mustRead();
    return lease.mustRead();
  };
  return [await costOf(context, readOften), await costOf(context, readOften), await costOf(context, readOften)];
}

function expectPassEachTime(costs: Cost[], size: number): void {
  const usesReadCalls = size >= STANDS_OUT_BYTES && costs.some(({ bytes }) => bytes >= size);
  const skipped = costs.find(({ bytes, ms }) =>
    usesReadCalls ? bytes < size / 2 : ms < size / IMPOSSIBLE_BYTES_PER_MS,
  );
  const actual = `${skipped?.bytes} bytes read, in ${skipped?.ms.toFixed(1)} ms`;
  expectThat(
    !skipped,
    "a read was answered without a pass over the source",
    `${size} bytes read`,
    actual,
    "integrity.every-read",
  );
}

/** How far one read raises the target's memory, as a share of its artifact's size. */
async function memoryShareOf(lease: Lease): Promise<number> {
  const { memoryGrowth, bytes } = await costOf(lease.caller.context, () => lease.mustRead());
  const { size } = lease.artifact;
  if (memoryGrowth === undefined || bytes < size) throw new Lacking("its memory cannot be told from mapped files");
  return memoryGrowth / size;
}

export const RESOURCE_CHECKS = [
  property({
    id: "passes-seen-from-outside",
    covers: ["pass.blocks", "integrity.every-read"],
    supplementary: true,
    cost: ["much work", "process"],
    ...fixed,
    async run(context) {
      await idleTree(context);
      const { artifact, lease } = await context.leased(unique(context.largeBytes));
      const costs: Cost[] = [];
      for (const offset of times(READS, (index) => (index >> 1) * 100_000))
        costs.push(await costOf(context, () => lease.mustRead(at(offset))));
      report(context, artifact.size, costs);
      // Without a file, the reads may be those of a storage server in the same tree.
      if (!artifact.file) return;
      expectSmallBlocks(costs);
      expectSmallBlocks(await costsOfSmallSources(context));
      if (costs.every(({ bytes }) => bytes >= artifact.size)) context.steps.confirm(["pass.blocks"]);
      expectPassEachTime(costs, artifact.size);
    },
  }),

  property({
    id: "memory-of-a-pass",
    covers: ["pass.memory"],
    cost: ["much work", "process"],
    ...fixed,
    async run(context) {
      await idleTree(context);
      const size = context.largeBytes;
      if (size < STANDS_OUT_BYTES)
        throw new Lacking("its artifacts are too small for a pass to stand out in the process's memory");
      const [warmUp, large] = [await context.leased({ size: 100 }), await context.leased({ size })];
      // A process that has made large reads before has memory to spare, in which a pass would not show.
      await context.restart("restart");
      await warmUp.lease.mustRead();
      if ((await memoryShareOf(large.lease)) < 0.5) return;

      // That much can also be garbage that waits to be collected. Garbage does not grow with the artifact.
      if (context.settings.maxArtifactBytes < BEYOND_GARBAGE_BYTES)
        throw new Lacking("its artifacts are too small to tell kept bytes from garbage");
      const share = await memoryShareOf((await context.leased({ size: BEYOND_GARBAGE_BYTES })).lease);
      expectThat(
        share < 0.6,
        "a read takes about as much memory as its artifact",
        "a small part of its size",
        `${Math.round(share * 100)}% of ${BEYOND_GARBAGE_BYTES} bytes`,
      );
    },
  }),

  property({
    id: "files-of-failed-and-abandoned-reads",
    covers: ["pass.releases-file"],
    requires: ["path"],
    cost: ["much work", "process"],
    ...fixed,
    async run(context) {
      const tree = await idleTree(context);
      const owner = await context.grant();
      const leases = await Promise.all(times(4, async () => owner.open(await owner.retain(unique(300_000)))));
      const paths = leases.map(({ artifact }) => artifact.requireFile().path);
      const open = (): number => tree.descriptors().filter((it) => paths.some((path) => it.startsWith(path))).length;
      const before = open();
      for (const [index, lease] of leases.entries()) {
        const damage = DAMAGES[index];
        if (damage) await lease.artifact.damage(damage);
        const hangUp = (worker: number): AbortSignal | undefined =>
          damage || worker === 0 ? undefined : AbortSignal.timeout(worker);
        await keepBusy(3, upTo(50), (worker) => lease.call("read_range", undefined, { hangUp: hangUp(worker) }));
      }
      // Asked once: the pass of an abandoned read may open its file again a moment later.
      const released = await poll(() => open() <= before, context.timeouts.promptlyMs, context.signal);
      expectThat(released, "descriptors of the artifact's file stay open", String(before), open());
    },
  }),
];
