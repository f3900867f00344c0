import derived from "./derived/requirements.json" with { type: "json" };

/** The profiles that a server is tested for unless it is told otherwise. Any other has to be claimed. */
export const ASSUMED_PROFILES = ["reads", "ledger", "crash"] as const;
export const SERVER_PROFILES = [...ASSUMED_PROFILES, "power", "transfer", "retention"] as const;
export const PROFILES = [...SERVER_PROFILES, "client", "http", "paging"] as const;
export type Profile = (typeof PROFILES)[number];

/** The command that tests each profile. A report holds the requirements of one suite. */
export const SUITE_OF_PROFILE = {
  reads: "run",
  ledger: "run",
  crash: "run",
  power: "run",
  transfer: "run",
  retention: "run",
  client: "client",
  http: "http",
  paging: "pages",
} as const satisfies Record<Profile, string>;
export type SuiteName = (typeof SUITE_OF_PROFILE)[Profile];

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
