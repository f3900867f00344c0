import picomatch from "picomatch";
import { UsageError } from "../../reports/usage-error.ts";
import { EXIT_CODES } from "../../spec/judges/verdict.ts";
import { type Profile, REQUIREMENTS, type RequirementId, requirement } from "../../spec/requirements.ts";
import type { Observations, Report } from "../../spec/schemas/report.ts";
import type { Check } from "./check.ts";

export interface Selection {
  /** The requirements that `--only` selected. */
  only?: RequirementId[];
  checks: Set<Check>;
}

export const isClaimed = (id: RequirementId, profiles: Profile[]): boolean =>
  profiles.includes(requirement(id).profile);

/** Each comma-separated part is a whole id, or else a glob, or else any part of an id. */
function matching(ids: string[], part: string): string[] {
  if (ids.includes(part)) return [part];
  return ids.filter(picomatch.scan(part).isGlob ? (id) => picomatch.isMatch(id, part) : (id) => id.includes(part));
}

/** A part that matches no requirement is tried on the ids of checks, and selects what those cover. */
function selectRequirements(pattern: string, checks: Check[], profiles: Profile[]): RequirementId[] {
  const ids = REQUIREMENTS.map(({ id }) => id).filter((id) => isClaimed(id, profiles));
  const selected = pattern.split(",").flatMap((untrimmed) => {
    const part = untrimmed.trim();
    const direct = part === "" ? [] : matching(ids, part);
    const named = checks
      .filter(({ id }) => id === part)
      .flatMap(({ covers }) => covers.filter((it) => ids.includes(it)));
    if (direct.length + named.length > 0) return direct.length > 0 ? direct : named;
    throw new UsageError(
      `--only "${part}" matches no requirement of ${profiles.join(", ")}. \`rangecheck list\` shows them.`,
    );
  });
  return ids.filter((id) => selected.includes(id));
}

export function select(
  all: Check[],
  profiles: Profile[],
  { only: pattern, shard, explore }: { only?: string; explore?: boolean; shard?: Observations["selection"]["shard"] },
): Selection {
  const only = pattern === undefined ? undefined : selectRequirements(pattern, all, profiles);
  const checks = all
    .filter(({ covers }) => covers.some((id) => isClaimed(id, profiles)))
    .filter(
      ({ covers, alsoTests = [] }) => !only || explore || [...covers, ...alsoTests].some((id) => only.includes(id)),
    )
    // The explorer is about no one requirement, so `--only` leaves it out unless it is asked for.
    .filter(({ exploratory = false }) => (explore ? exploratory : !(exploratory && only)))
    .filter((_check, position) => !shard || position % shard.count === shard.index - 1);
  if (checks.length === 0) throw new UsageError("This shard has no check to run. Use fewer shards.");
  return { only, checks: new Set(checks) };
}

/** Refuses a run that would exit 0 although it tested none of what it was asked to. */
export function requireSomethingTested({ verdict, checks, failures, selection: { only } }: Report): void {
  const selected = checks.filter(
    ({ state, covers }) => state !== "left_out" && (!only || covers.some((id) => only.includes(id))),
  );
  if (EXIT_CODES[verdict] !== 0 || failures.length > 0 || selected.some(({ state }) => state === "verified")) return;
  const reasons = new Set(selected.flatMap(({ reason }) => reason ?? []));
  throw new UsageError(`Nothing was tested: ${[...reasons].join("; ") || "no check was selected"}.`);
}
