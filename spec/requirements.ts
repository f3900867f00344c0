import derived from "./derived/requirements.json" with { type: "json" };

export const SERVER_PROFILES = ["reads", "ledger", "crash"] as const;
export const PROFILES = [...SERVER_PROFILES, "client"] as const;
export type Profile = (typeof PROFILES)[number];

export type RequirementId = keyof typeof derived.requirements;

export interface Requirement {
  id: RequirementId;
  level: "must" | "should";
  profile: Profile;
  /** The page of spec/ that states it. */
  page: string;
  text: string;
}

/** Every requirement of the prose, in its order. */
export const REQUIREMENTS = Object.values(derived.requirements) as Requirement[];

/** The hash of all the prose, which binds a report to the spec that it was judged by. */
export const SPEC_SHA256: string = derived.spec_sha256;

export const isRequirementId = (id: string): id is RequirementId => Object.hasOwn(derived.requirements, id);
export const requirement = (id: RequirementId): Requirement => derived.requirements[id] as Requirement;
