import { createHash } from "node:crypto";
import { closeSync, openSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_BLOCK_BYTES } from "../../../spec/limits.ts";
import { temporaryDirectory } from "../../targets/cleanup.ts";
import { now } from "../../targets/clock.ts";
import { median } from "../../targets/percentile.ts";

export type Work = () => unknown;

export async function timed(work: Work): Promise<number> {
  const start = now();
  await work();
  return now() - start;
}

/** The median times of two pieces of work, taken in turns so that a busy machine slows both alike. */
export async function inTurns(
  first: Work,
  second: Work,
  rounds: number,
  limitMs = Infinity,
): Promise<[number, number]> {
  const deadline = now() + limitMs;
  const firstMs: number[] = [];
  const secondMs: number[] = [];
  do {
    firstMs.push(await timed(first));
    secondMs.push(await timed(second));
  } while (firstMs.length < rounds && now() < deadline);
  return [median(firstMs), median(secondMs)];
}

/** Does `work` for each index from 0, so many at once, until `count` are begun or the time is up. */
export async function repeat(
  work: (index: number) => Promise<unknown>,
  { inFlight, count = Infinity, limitMs = Infinity }: { inFlight: number; count?: number; limitMs?: number },
): Promise<{ done: number; ms: number }> {
  const start = now();
  let begun = 0;
  async function worker(): Promise<void> {
    while (begun < count && (begun < inFlight || now() - start < limitMs)) await work(begun++);
  }
  await Promise.all(Array.from({ length: inFlight }, worker));
  return { done: begun, ms: now() - start };
}

/** The least that a lawful read can do: hash a file, in blocks of the largest size allowed. */
function hashFile(path: string): string {
  const block = Buffer.allocUnsafe(MAX_BLOCK_BYTES);
  const hash = createHash("sha256");
  const file = openSync(path, "r");
  for (let length = readSync(file, block); length > 0; length = readSync(file, block))
    hash.update(block.subarray(0, length));
  closeSync(file);
  return hash.digest("hex");
}

/** A bare pass over a copy of these bytes, which is removed when this process exits. */
export function barePassOver(bytes: Uint8Array): Work {
  const path = join(temporaryDirectory().path, "bytes");
  writeFileSync(path, bytes, { flush: true });
  return () => hashFile(path);
}
