import { existsSync, readFileSync } from "node:fs";

const LIMITS = "/proc/self/limits";
const FEWEST_SOCKETS = 8;
const FEWEST_FOR_FILES = 64;

/**
 * How many sockets this process may hold and still open its files. Node has raised the limit as far as it can by now,
 * which leaves it low only where someone has set it so. Only Linux tells the limit.
 */
export function socketBudget(): number {
  const limit = Number(existsSync(LIMITS) && /^Max open files +(\d+)/m.exec(readFileSync(LIMITS, "utf8"))?.[1]);
  if (!limit) return Number.POSITIVE_INFINITY;
  return Math.max(limit - Math.max(FEWEST_FOR_FILES, Math.ceil(limit / 8)), FEWEST_SOCKETS);
}
