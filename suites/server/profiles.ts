import { ASSUMED_PROFILES, type Profile, SERVER_PROFILES } from "../../spec/requirements.ts";
import { lackFor, type Means, NOT_LAUNCHED } from "../targets/environment/means.ts";
import type { Target } from "../targets/target.ts";

export type EnvironmentCondition = Means | "launched" | "power";

/**
 * What is tested without `--profile`: the assumed profiles, and those that the target claims in its description. Of
 * these, one that cannot be tested here is left out, so that a claim never costs a target its verdict.
 */
function defaultProfiles(target: Target, claimed: string[] = []): Profile[] {
  const wanted = SERVER_PROFILES.filter((profile) => [...ASSUMED_PROFILES, ...claimed].includes(profile));
  const lacks: Partial<Record<Profile, () => unknown>> = {
    crash: () => !target.canRestart,
    power: () => lackFor(target, "strace"),
    transfer: () => !target.driver.transfer,
    retention: () => !target.driver.deleteArtifact,
  };
  return wanted.filter((it) => !lacks[it]?.());
}

/** A list that names only profiles which have to be claimed adds to the default, since they all build on `reads`. */
export function profilesToTest(target: Target, claimed?: string[], named: Profile[] = []): Profile[] {
  if (ASSUMED_PROFILES.some((it) => named.includes(it))) return named;
  const usual = defaultProfiles(target, claimed);
  return SERVER_PROFILES.filter((it) => usual.includes(it) || named.includes(it));
}

/** Why the harness cannot change the target's environment in this way, if it cannot. */
export function unmetInEnvironment(
  condition: string,
  target: Target,
  profiles: Profile[],
  claimed: string[] = [],
): string | undefined {
  if (condition === "launched") return target.process ? undefined : NOT_LAUNCHED;
  if (condition === "prlimit" || condition === "strace" || condition === "libfaketime")
    return lackFor(target, condition);
  if (condition !== "power" || profiles.includes("power")) return undefined;
  return (claimed.includes("power") ? lackFor(target, "strace") : undefined) ?? "the power profile is not claimed";
}
