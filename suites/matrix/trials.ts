import { CLIENT_MUTANTS } from "../../fixtures/mutants/client/index.ts";
import { MUTANTS } from "../../fixtures/mutants/index.ts";
import type { Mutant } from "../../fixtures/mutants/mutant.ts";
import { CLIENT_VARIANTS } from "../../fixtures/variants/client/index.ts";
import { VARIANTS } from "../../fixtures/variants/index.ts";
import type { Variant } from "../../fixtures/variants/variant.ts";
import { packageFile } from "../../spec/installation.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import { referenceCommand } from "../harness/reference-command.ts";

/** One faulty or lawful implementation to run the suite on. */
export interface Trial {
  name: string;
  verb: "run" | "client";
  command: string[];
  /** None for a lawful one. A mutant that a tool made names no requirement. */
  breaks?: RequirementId | "anything";
}

interface Family {
  verb: Trial["verb"];
  bin: string;
  mutants: Pick<Mutant, "name" | "breaks">[];
  variants: Pick<Variant, "name" | "team">[];
}

const SERVERS: Family = { verb: "run", bin: "dist/fixtures/mutants/bin.js", mutants: MUTANTS, variants: VARIANTS };
const CLIENTS: Family = {
  verb: "client",
  bin: "dist/fixtures/mutants/client/bin.js",
  mutants: CLIENT_MUTANTS,
  variants: CLIENT_VARIANTS,
};
const FAMILIES = [SERVERS, CLIENTS];

const trial = ({ verb, bin }: Family, name: string, changes: string[], breaks?: RequirementId): Trial => ({
  name: verb === "client" ? `client/${name}` : name,
  verb,
  command: [process.execPath, packageFile(bin), ...changes],
  breaks,
});

function teamsOf(family: Family): Trial[] {
  const teams = new Set(family.variants.map(({ team }) => team));
  const membersOf = (team: string): string[] =>
    family.variants.filter((it) => it.team === team).map(({ name }) => name);
  return [...teams].map((team) => trial(family, `team/${team}`, membersOf(team)));
}

export const KINDS = {
  mutants: (): Trial[] => [
    ...FAMILIES.flatMap((family) => family.mutants.map(({ name, breaks }) => trial(family, name, [name], breaks))),
    // These must show too where the harness has to catch a pass from outside.
    ...MUTANTS.filter(({ name }) => name.startsWith("no-recheck-of-")).map(({ name, breaks }) =>
      trial(SERVERS, `${name}+no-hold`, [name, "no-hold"], breaks),
    ),
  ],
  /** Every server mutant again, on a target with the five basic control calls alone. */
  hookless: (): Trial[] =>
    MUTANTS.filter(({ breaks }) => breaks !== "replicas.one-target").map(({ name, breaks }) =>
      trial(SERVERS, `${name}+basic-control`, [name, "basic-control"], breaks),
    ),
  reference: (): Trial[] => [{ name: "reference", verb: "run", command: referenceCommand("target") }],
  stryker: async (out: string, seed: number): Promise<Trial[]> =>
    (await import("./stryker.ts")).strykerTrials(out, seed),
  teams: (): Trial[] => FAMILIES.flatMap(teamsOf),
  variants: (): Trial[] => FAMILIES.flatMap((family) => family.variants.map(({ name }) => trial(family, name, [name]))),
};
