import { MIB } from "../../../fixtures/generators/binary.ts";
import type { Metric } from "../../../spec/schemas/ledger.ts";
import { median } from "../../targets/percentile.ts";
import type { ReadCounts } from "../../targets/process-tree.ts";
import type { Answer } from "../history/answer.ts";
import type { CaseScope } from "./scope.ts";
import { idleTree } from "./watching.ts";

/** No runtime leaves anything like this much garbage waiting to be collected. */
export const BEYOND_GARBAGE_BYTES = 128 * MIB;

/** What one read cost the target, as its processes show from outside. */
export interface Cost extends ReadCounts {
  ms: number;
  /** Of the whole tree, or of any thread that read a good part of the artifact. Some call was at least this large. */
  largestMeanRead: number;
  /** None where the system does not let the peak be reset. */
  peakMemory?: number;
  memoryGrowth?: number;
  descriptors: number;
}

const RESOURCES = [
  "artifact_bytes",
  "bytes_read",
  "mean_read_bytes",
  "disk_read_bytes",
  "peak_memory_bytes",
  "peak_memory_growth_bytes",
  "open_descriptors",
] as const;

const metric = (value?: number): Metric =>
  value === undefined || Number.isNaN(value)
    ? { value: null, provenance: "unavailable" }
    : { value: Math.round(value), provenance: "measured" };

export const unmeasured = (): Record<string, Metric> => Object.fromEntries(RESOURCES.map((name) => [name, metric()]));

const since = (after: ReadCounts, before?: ReadCounts): ReadCounts => ({
  bytes: after.bytes - (before?.bytes ?? 0),
  calls: after.calls - (before?.calls ?? 0),
  diskBytes: after.diskBytes - (before?.diskBytes ?? 0),
});

export async function costOf(context: CaseScope, read: () => Promise<Answer>): Promise<Cost> {
  const tree = await idleTree(context);
  const peakIsReset = tree.resetPeakMemory();
  const before = { memory: tree.memoryBytes("VmRSS"), reads: tree.reads(), threads: tree.readsByThread() };
  const { firstSentAt, answeredAt } = await read();
  const whole = since(tree.reads(), before.reads);
  const threads = [...tree.readsByThread()].map(([thread, counts]) => since(counts, before.threads.get(thread)));
  const peakMemory = peakIsReset ? tree.memoryBytes("VmHWM") : undefined;
  return {
    ...whole,
    ms: answeredAt - firstSentAt,
    // One call more, for a count that was caught between its bytes and its call.
    largestMeanRead: Math.max(
      0,
      ...[whole, ...threads].filter(({ bytes }) => bytes >= MIB / 2).map(({ bytes, calls }) => bytes / (calls + 1)),
    ),
    peakMemory,
    memoryGrowth: peakMemory && Math.max(peakMemory - before.memory, 0),
    descriptors: tree.descriptors().length,
  };
}

/** Puts the median of each figure in the report. Passes that do not show as read calls leave those figures unavailable. */
export function report(context: CaseScope, size: number, costs: Cost[]): void {
  const of = (figure: (cost: Cost) => number | undefined): Metric =>
    metric(median(costs.map((cost) => figure(cost) ?? Number.NaN)));
  const ifSeen = (figure: (cost: Cost) => number): Metric =>
    costs.some(({ bytes }) => bytes >= size) ? of(figure) : metric();
  Object.assign(context.settings.resources, {
    artifact_bytes: metric(size),
    bytes_read: ifSeen(({ bytes }) => bytes),
    mean_read_bytes: ifSeen(({ bytes, calls }) => bytes / calls),
    disk_read_bytes: of(({ diskBytes }) => diskBytes),
    peak_memory_bytes: of(({ peakMemory }) => peakMemory),
    peak_memory_growth_bytes: of(({ memoryGrowth }) => memoryGrowth),
    open_descriptors: of(({ descriptors }) => descriptors),
  } satisfies Record<(typeof RESOURCES)[number], Metric>);
}
