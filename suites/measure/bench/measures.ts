import { setTimeout as delay } from "node:timers/promises";
import { percentile } from "../../targets/percentile.ts";
import type { Sample } from "./sample.ts";
import { barePassOver, inTurns, repeat, timed } from "./timing.ts";

/** Two blocks and a little, so that a pass takes three reads. */
export const SMALL_BYTES = 131_106;
export const RATE_IN_FLIGHT = 64;
const LATENCY_ROUNDS = 101;
const TRANSFER_ROUNDS = 5;
const BETWEEN_PROBES_MS = 2;

/** The median of lone reads, and of the bare passes taken between them. */
export async function oneRead(sample: Sample, limitMs: number): Promise<{ ms: number; barePassMs: number }> {
  const lease = await sample.open();
  const read = (): Promise<void> => sample.read(lease, sample.range(sample.rangeCount >> 1));
  const barePass = barePassOver(sample.artifact.bytes);
  await read();
  const [ms, barePassMs] = await inTurns(read, barePass, LATENCY_ROUNDS, limitMs);
  return { ms, barePassMs };
}

/** The median of whole transfers, and of bare passes between them. Nothing where the target or its driver has none. */
export async function wholeTransfer(sample: Sample, limitMs: number): Promise<[number, number] | undefined> {
  const lease = await sample.open();
  if (lease.opened?.data.transfer !== true || !sample.owner.target.driver.transfer) return undefined;
  return inTurns(() => sample.transfer(lease), barePassOver(sample.artifact.bytes), TRANSFER_ROUNDS, limitMs);
}

/** Reads ranges in order until `count` are read or the time is up. */
export async function readMany(
  sample: Sample,
  bounds: Parameters<typeof repeat>[1],
): Promise<{ done: number; ms: number }> {
  const lease = await sample.open();
  return repeat((index) => sample.read(lease, sample.range(index)), bounds);
}

/** The first quarter of the time opens connections and warms both sides, and is not counted. */
export async function readsPerSecond(sample: Sample, inFlight: number, limitMs: number): Promise<number> {
  await readMany(sample, { inFlight, limitMs: limitMs / 4 });
  const { done, ms } = await readMany(sample, { inFlight, limitMs: (limitMs * 3) / 4 });
  return (1000 * done) / ms;
}

/** The 99th percentile of reads made one after another for as long as `disturb` takes. */
export async function tailDuring(
  sample: Sample,
  disturb: () => Promise<unknown>,
): Promise<{ ms: number; reads: number }> {
  const lease = await sample.open();
  const times: number[] = [];
  let disturbed = true;
  async function probe(): Promise<void> {
    do {
      times.push(await timed(() => sample.read(lease, sample.range(times.length))));
      await delay(BETWEEN_PROBES_MS);
    } while (disturbed);
  }
  const calm = (): void => {
    disturbed = false;
  };
  await Promise.all([disturb().finally(calm), probe()]);
  return { ms: percentile(times, 0.99), reads: times.length };
}
