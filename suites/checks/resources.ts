import { MIB, unique } from "../../fixtures/generators/binary.ts";
import { flip } from "../../fixtures/generators/damage.ts";
import { at } from "../../fixtures/generators/ranges.ts";
import { MAX_BLOCK_BYTES } from "../../spec/limits.ts";
import { Lacking } from "../engine/check.ts";
import { poll } from "../harness/clock.ts";
import { property } from "../stage/server-check.ts";
import { type Cost, costOf, median, report } from "../world/cost.ts";
import { expectThat } from "../world/expect.ts";
import { idleTree } from "../world/mid-pass.ts";
import { fixed, keepBusy, times, upTo } from "./support/shapes.ts";

/** Several times what any processor hashes with SHA-256. */
const IMPOSSIBLE_BYTES_PER_MS = 8_000_000;
const READS = 5;

function expectSmallBlocks(costs: Cost[]): void {
  // In every read, so that no loading of code or the like can be the cause.
  const block = Math.min(...costs.map((cost) => cost.largestMeanRead));
  expectThat(
    block <= MAX_BLOCK_BYTES,
    "the target reads in blocks over the limit",
    `at most ${MAX_BLOCK_BYTES} bytes a call`,
    `${Math.round(block)} on average`,
  );
}

function expectPassEachTime(costs: Cost[], size: number): void {
  const usesReadCalls = costs.some(({ bytes }) => bytes >= size);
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

export const RESOURCE_CHECKS = [
  property({
    id: "passes-seen-from-outside",
    covers: ["pass.blocks", "integrity.every-read"],
    supplementary: true,
    needs: ["process"],
    ...fixed,
    async run(world) {
      await idleTree(world);
      const { artifact, lease } = await world.leased(unique(world.largeBytes));
      const costs: Cost[] = [];
      for (const offset of times(READS, (index) => (index >> 1) * 100_000))
        costs.push(await costOf(world, () => lease.mustRead(at(offset))));
      report(world, artifact.size, costs);
      // Without a file, the reads may be those of a storage server in the same tree.
      if (!artifact.file) return;
      expectSmallBlocks(costs);
      expectPassEachTime(costs, artifact.size);
    },
  }),

  property({
    id: "memory-of-a-pass",
    covers: ["pass.memory"],
    needs: ["process"],
    ...fixed,
    async run(world) {
      await idleTree(world);
      const size = world.largeBytes;
      if (size < 8 * MIB)
        throw new Lacking("its artifacts are too small for a pass to stand out in the process's memory");
      const { lease } = await world.leased({ size });
      const costs: Cost[] = [];
      while (costs.length < READS) costs.push(await costOf(world, () => lease.mustRead()));
      const growth = median(costs.map((cost) => cost.memoryGrowth ?? Number.NaN));
      if (Number.isNaN(growth) || costs.some(({ bytes }) => bytes < size))
        throw new Lacking("its memory cannot be told from mapped files");
      expectThat(
        growth < 0.75 * size,
        "a read takes about as much memory as its artifact",
        `far less than ${size} bytes`,
        `${growth} bytes`,
      );
    },
  }),

  property({
    id: "files-of-failed-and-abandoned-reads",
    covers: ["pass.releases-file"],
    needs: ["path", "process"],
    ...fixed,
    async run(world) {
      const tree = await idleTree(world);
      const { artifact, lease } = await world.leased(unique(300_000));
      const { path } = artifact.requireFile();
      const open = (): number => tree.descriptors().filter((it) => it.startsWith(path)).length;
      const before = open();
      await keepBusy(2, upTo(20), () => lease.mustRead());
      await keepBusy(2, upTo(60), (worker) =>
        lease.call("read_range", undefined, { hangUp: AbortSignal.timeout(1 + worker) }),
      );
      for (const damage of [flip(200_000), { kind: "cut", to: 100 } as const, { kind: "directory" } as const]) {
        await artifact.damage(damage);
        await keepBusy(2, upTo(40), () => lease.read());
        await artifact.repair();
      }
      await poll(() => open() <= before, world.patience.promptlyMs, world.signal);
      expectThat(open() <= before, "descriptors of the artifact's file stay open", String(before), open());
    },
  }),
];
