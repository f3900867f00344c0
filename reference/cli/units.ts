import { InvalidArgumentError } from "commander";

const SECONDS = { "": 1, s: 1, m: 60, h: 3_600, d: 86_400, w: 604_800 };
const BYTES = { "": 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40 };

function amount(text: string, units: Record<string, number>): number {
  const [, digits, unit = ""] = /^(\d+)([a-z]{0,3})$/.exec(text) ?? [];
  return Number(digits) * (units[unit] ?? Number.NaN);
}

/** In seconds. An upper-case M could mean months, so it is refused. */
export function duration(text: string): number {
  const seconds = amount(text, SECONDS);
  if (Number.isSafeInteger(seconds) && seconds > 0) return seconds;
  throw new InvalidArgumentError("Give a whole number and a unit, such as 90s, 15m, 12h, 7d or 4w.");
}

/** In bytes, or null for `none`. */
export function size(text: string): { bytes: number | null } {
  const bytes = text === "none" ? null : amount(text.toLowerCase(), BYTES);
  if (bytes === null || Number.isSafeInteger(bytes)) return { bytes };
  throw new InvalidArgumentError("Give a whole number of bytes, such as 4096, 500MB or 10GiB, or none.");
}
