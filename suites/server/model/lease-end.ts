import { EXPIRY_GRACE_MS } from "../../../spec/limits.ts";

/** Between the harness's clock and the target's rounding of its own. */
const CLOCK_SLACK_MS = 25;

/** A lease that was created no sooner than `from` has not expired before this time. */
export const earliestEnd = (from: number, ttlSeconds: number): number => from + ttlSeconds * 1000 - CLOCK_SLACK_MS;

/** A lease that was created by `by` has expired after this time. */
export const latestEnd = (by: number, ttlSeconds: number): number =>
  by + ttlSeconds * 1000 + EXPIRY_GRACE_MS + CLOCK_SLACK_MS;
