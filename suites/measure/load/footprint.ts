import { MIB } from "../../../fixtures/generators/binary.ts";
import { median } from "../../targets/percentile.ts";
import type { ProcessTree } from "../../targets/process-tree.ts";
import { TargetFault } from "../bench/sample.ts";
import { rounded } from "../bench/table.ts";

export interface Footprint {
  memoryMib: number;
  descriptors: number;
}

/** A kill hides a leak, so each process is looked at half-way through its time and at the end. */
export interface Lifespan {
  middle: Footprint;
  end: Footprint;
}

/** Room for the database, the files of passes under way, and connections that are just closing. */
const SPARE_DESCRIPTORS = 100;

export const footprintOf = (tree: ProcessTree): Footprint => ({
  memoryMib: tree.memoryBytes("VmRSS") / MIB,
  descriptors: tree.descriptors().length,
});

/** Throws unless memory is flat within a process's life, and from the earlier processes to the later. */
export function judgeMemory(lives: Lifespan[], maxGrowth: number): string {
  const usual = (some: Lifespan[], when: keyof Lifespan): number => median(some.map((life) => life[when].memoryMib));
  const half = lives.length >> 1;
  const [middle, end] = [usual(lives, "middle"), usual(lives, "end")];
  const [earlier, later] = [usual(lives.slice(0, half), "end"), usual(lives.slice(half), "end")];
  const within = `${rounded(middle)} MiB half-way to a kill and ${rounded(end)} at it`;
  const across = `${rounded(earlier)} in the run's first half and ${rounded(later)} in its second`;
  if (end > middle * maxGrowth || later > earlier * maxGrowth)
    throw new TargetFault(`Memory grows: ${within}; ${across}.`);
  return `memory is ${within}; ${across}`;
}

/** Throws unless descriptors stay at about one for each connection, however many calls were served. */
export function judgeDescriptors(lives: Lifespan[], connections: number): string {
  const most = Math.max(...lives.flatMap(({ middle, end }) => [middle.descriptors, end.descriptors]));
  const text = `at most ${most} descriptors were open for ${connections} callers and streams`;
  if (most > connections + SPARE_DESCRIPTORS) throw new TargetFault(`Descriptors leak: ${text}.`);
  return text;
}
