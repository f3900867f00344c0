import { HUNG_MS, LIVE_EVENT_MS, PROMPTLY_MS, UNAVAILABLE_MS } from "../../spec/limits.ts";

/** How long the harness waits, with `--time-scale` applied. */
export interface Patience {
  scale: number;
  hungMs: number;
  unavailableMs: number;
  promptlyMs: number;
  liveEventMs: number;
}

export const patienceAt = (scale: number): Patience => ({
  scale,
  hungMs: HUNG_MS * scale,
  unavailableMs: UNAVAILABLE_MS * scale,
  promptlyMs: PROMPTLY_MS * scale,
  liveEventMs: LIVE_EVENT_MS * scale,
});
