import { ASSUMED_PROFILES, type Profile, SERVER_PROFILES } from "../../spec/requirements.ts";
import type { Target } from "../targets/target.ts";

/** What is tested without `--profile`: the assumed profiles, and those that the target claims in its description. */
export function defaultProfiles(target: Target, claimed: string[] = []): Profile[] {
  const assumed = ASSUMED_PROFILES.filter((profile) => profile !== "crash" || target.canRestart);
  return SERVER_PROFILES.filter((profile) => [...assumed, ...claimed].includes(profile));
}
