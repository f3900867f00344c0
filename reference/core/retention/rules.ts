import { Refusal } from "../refusal.ts";
import type { Quota } from "./records.ts";

/** A hundred years. */
const MAX_KEEP_SECONDS = 36_500 * 86_400;

export const isTimeUp = ({ expires_at_ms }: { expires_at_ms?: number | null }): boolean =>
  Date.now() > (expires_at_ms ?? Number.POSITIVE_INFINITY);

/** For all that begins on an artifact. A lease that is live goes on without it. */
export function checkTime(facts: { expires_at_ms?: number | null }): void {
  if (isTimeUp(facts)) throw new Refusal("scope_denied", "The artifact was kept for a time, which is up.");
}

export function checkKeep(seconds: number | undefined): void {
  if (seconds === undefined || (Number.isInteger(seconds) && seconds >= 1 && seconds <= MAX_KEEP_SECONDS)) return;
  throw new RangeError(`A time to keep is a whole number of seconds from 1 to ${MAX_KEEP_SECONDS}, not ${seconds}.`);
}

export class QuotaExceeded extends Refusal {
  override readonly name = "QuotaExceeded";

  constructor({ max_bytes, used_bytes }: Quota) {
    const message = `The output does not fit the workspace's quota of ${max_bytes} bytes, of which ${used_bytes} are in use.`;
    super("invalid_input", message, 413);
  }
}

export const fits = (byteLength: number, quota?: Quota): boolean =>
  !quota || quota.used_bytes + byteLength <= quota.max_bytes;

export function checkQuota(byteLength: number, quota?: Quota): void {
  if (quota && !fits(byteLength, quota)) throw new QuotaExceeded(quota);
}
