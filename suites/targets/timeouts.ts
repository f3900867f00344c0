import { HUNG_MS, LIVE_EVENT_MS, PROMPTLY_MS, UNAVAILABLE_MS } from "../../spec/limits.ts";

/** A held read waits out a lease, which must not look like a hang. */
const LEAST_HUNG_MS = 3_000;

/** How long the harness waits, with `--time-scale` applied. */
export interface Timeouts {
  /** At least 1. */
  scale: number;
  hungMs: number;
  unavailableMs: number;
  promptlyMs: number;
  liveEventMs: number;
}

/** A scale below 1 gives up sooner on a silent target, and tightens no other bound of the spec. */
export function timeoutsAt(timeScale: number): Timeouts {
  const scale = Math.max(timeScale, 1);
  return {
    scale,
    hungMs: Math.max(HUNG_MS * timeScale, LEAST_HUNG_MS),
    unavailableMs: Math.max(UNAVAILABLE_MS * timeScale, LEAST_HUNG_MS),
    promptlyMs: PROMPTLY_MS * scale,
    liveEventMs: LIVE_EVENT_MS * scale,
  };
}
