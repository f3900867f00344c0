import { MAX_TTL_SECONDS } from "../../spec/limits.ts";

let offset: number | undefined;
let lastUse = 0;

/**
 * Milliseconds since 1970, on a clock that does not step while a lease may be live. Once none can be, it catches up with
 * a wall clock that has gone ahead, as after a suspension. It never goes back, which would revive leases.
 */
export function leaseTime(): number {
  const elapsed = performance.now();
  if (offset === undefined || elapsed - lastUse > MAX_TTL_SECONDS * 1000)
    offset = Math.max(offset ?? 0, Date.now() - elapsed);
  lastUse = elapsed;
  return Math.round(offset + elapsed);
}

/** A time of that clock as the wall clock has it, in whole seconds. */
export const epochOf = (time: number): number =>
  Math.floor(time / 1000) + Math.round((Date.now() - leaseTime()) / 1000);
