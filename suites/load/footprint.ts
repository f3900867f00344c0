import { MIB } from "../../fixtures/generators/binary.ts";
import { TargetFault } from "../bench/sample.ts";
import { rounded } from "../bench/table.ts";
import { percentile } from "../bench/timing.ts";
import type { ProcessTree } from "../harness/process-tree.ts";

export interface Footprint {
  "MiB of memory": number;
  descriptors: number;
}

/** A kill hides a leak, so each process is looked at half-way through its time and at the end. */
export interface Lifespan {
  middle: Footprint;
  end: Footprint;
}

const MAX_GROWTH = 1.25;

export const footprintOf = (tree: ProcessTree): Footprint => ({
  "MiB of memory": tree.memoryBytes("VmRSS") / MIB,
  descriptors: tree.descriptors().length,
});

/** Throws unless both stay flat within a process's life, and from the earlier processes to the later. */
export function judgeFlat(lives: Lifespan[]): string[] {
  const half = lives.length >> 1;
  return (["MiB of memory", "descriptors"] as const).map((kind) => {
    const usual = (some: Lifespan[], when: keyof Lifespan): number =>
      percentile(
        some.map((life) => life[when][kind]),
        0.5,
      );
    const [middle, end] = [usual(lives, "middle"), usual(lives, "end")];
    const [earlier, later] = [usual(lives.slice(0, half), "end"), usual(lives.slice(half), "end")];
    const text = `${kind}: ${rounded(middle)} half-way to a kill and ${rounded(end)} at it; ${rounded(earlier)} in the run's first half and ${rounded(later)} in its second`;
    if (end > middle * MAX_GROWTH || later > earlier * MAX_GROWTH) throw new TargetFault(`Not flat. ${text}`);
    return text;
  });
}
