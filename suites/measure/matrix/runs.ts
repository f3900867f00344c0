import { execFileSync } from "node:child_process";
import { CLIENT_MUTANTS } from "../../../fixtures/mutants/client/index.ts";
import { BLIND_HTTP_MUTANTS, BLIND_HTTP_VARIANTS } from "../../../fixtures/mutants/http/blind/index.ts";
import { HTTP_MUTANTS } from "../../../fixtures/mutants/http/index.ts";
import { MUTANTS } from "../../../fixtures/mutants/index.ts";
import type { Mutant } from "../../../fixtures/mutants/mutant.ts";
import { BLIND_PAGING_DESIGNS, BLIND_PAGING_MUTANTS } from "../../../fixtures/mutants/paging/blind/index.ts";
import { PAGING_MUTANTS } from "../../../fixtures/mutants/paging/index.ts";
import { PYTHON_MUTANTS, PYTHON_VARIANTS, pythonWithAiohttp } from "../../../fixtures/mutants/python/index.ts";
import { CLIENT_VARIANTS } from "../../../fixtures/variants/client/index.ts";
import { HTTP_VARIANTS } from "../../../fixtures/variants/http/index.ts";
import { VARIANTS } from "../../../fixtures/variants/index.ts";
import { PAGING_VARIANTS } from "../../../fixtures/variants/paging/index.ts";
import type { Variant } from "../../../fixtures/variants/variant.ts";
import { packageFile } from "../../../spec/installation.ts";
import type { RequirementId, SuiteName } from "../../../spec/requirements.ts";
import { referenceCommand } from "../../targets/reference-command.ts";
import { HOOK_FAULTS, type HookFault } from "./hook-faults.ts";

/** One faulty or lawful implementation to run the suite on. */
export interface MatrixRun {
  name: string;
  verb: SuiteName;
  command: string[];
  transport?: "mcp";
  effort?: number;
  /** The requirements that a lawful one is tried on, if not all. */
  only?: string;
  /** None for a lawful one. A mutant that a tool made names no requirement. */
  breaks?: RequirementId | "anything";
  /** Further options of the run. */
  flags?: string[];
  /** In place of the command. */
  hook?: HookFault;
}

interface Family {
  verb: MatrixRun["verb"];
  /** What the names of its runs begin with, if not its verb. */
  prefix?: string;
  /** What runs `bin`, if not Node. */
  program?: string;
  bin: string;
  /** What its command takes before the names of the changes. */
  placeholders?: string[];
  mutants: readonly Pick<Mutant, "name" | "breaks" | "transport" | "effort">[];
  variants: Pick<Variant, "name" | "group" | "transport" | "effort" | "only">[];
}

const inOwnGroup = ({ name }: { name: string }): Family["variants"][number] => ({ name, group: name });

const SERVERS: Family = { verb: "run", bin: "dist/fixtures/mutants/bin.js", mutants: MUTANTS, variants: VARIANTS };
const CLIENTS: Family = {
  verb: "client",
  bin: "dist/fixtures/mutants/client/bin.js",
  mutants: CLIENT_MUTANTS,
  variants: CLIENT_VARIANTS,
};
const FILE_SERVERS: Family = {
  verb: "http",
  bin: "dist/fixtures/mutants/http/bin.js",
  placeholders: ["{root}", "{port}"],
  mutants: HTTP_MUTANTS,
  variants: HTTP_VARIANTS,
};
const READERS: Family = {
  verb: "pages",
  prefix: "paging/",
  bin: "dist/fixtures/mutants/paging/bin.js",
  mutants: PAGING_MUTANTS,
  variants: PAGING_VARIANTS,
};
const BLIND_FILE_SERVERS: Family = {
  ...FILE_SERVERS,
  prefix: "http/blind/",
  bin: "dist/fixtures/mutants/http/blind/bin.js",
  mutants: BLIND_HTTP_MUTANTS,
  variants: BLIND_HTTP_VARIANTS.map(inOwnGroup),
};
const BLIND_READERS: Family = {
  verb: "pages",
  prefix: "paging/blind/",
  bin: "dist/fixtures/mutants/paging/blind/bin.js",
  placeholders: ["{root}"],
  mutants: BLIND_PAGING_MUTANTS,
  variants: BLIND_PAGING_DESIGNS.map(inOwnGroup),
};
const PYTHON_SERVERS: Family = {
  verb: "run",
  prefix: "python/",
  program: pythonWithAiohttp() ?? "python3",
  bin: "fixtures/mutants/python/run.py",
  mutants: PYTHON_MUTANTS,
  variants: PYTHON_VARIANTS,
};
const FAMILIES = [READERS, BLIND_READERS, SERVERS, PYTHON_SERVERS, CLIENTS, FILE_SERVERS, BLIND_FILE_SERVERS];

const matrixRun = (
  {
    verb,
    prefix = verb === "run" ? "" : `${verb}/`,
    program = process.execPath,
    bin,
    placeholders = [],
    mutants,
    variants,
  }: Family,
  name: string,
  changes: string[],
  breaks?: MatrixRun["breaks"],
): MatrixRun => ({
  name: prefix + name,
  verb,
  command: [program, packageFile(bin), ...placeholders, ...changes],
  transport: [...mutants, ...variants].find((it) => it.transport && changes.includes(it.name))?.transport,
  effort: [...mutants, ...variants].find((it) => it.effort && changes.includes(it.name))?.effort,
  only: variants.find((it) => it.only && changes.includes(it.name))?.only,
  breaks,
});

function groupsOf(family: Family): MatrixRun[] {
  const groups = new Set(family.variants.map(({ group }) => group));
  const membersOf = (group: string): string[] =>
    family.variants.filter((it) => it.group === group).map(({ name }) => name);
  return [...groups].map((group) => matrixRun(family, `group/${group}`, membersOf(group)));
}

const NOT_EXPLORED = /^(input\.|pass\.|page\.query|stream\.malformed)/;

export const KINDS = {
  mutants: (): MatrixRun[] => [
    ...FAMILIES.flatMap((family) => family.mutants.map(({ name, breaks }) => matrixRun(family, name, [name], breaks))),
    // These must show too where the harness has to catch a pass from outside.
    ...MUTANTS.filter(({ name }) => name.startsWith("no-recheck-of-")).map(({ name, breaks }) =>
      matrixRun(SERVERS, `${name}+no-hold`, [name, "no-hold"], breaks),
    ),
  ],
  /** Every server mutant again, on a target with the five basic control calls alone. */
  hookless: (): MatrixRun[] =>
    MUTANTS.filter(({ breaks }) => breaks !== "replicas.one-target").map(({ name, breaks }) =>
      matrixRun(SERVERS, `${name}+basic-control`, [name, "basic-control"], breaks),
    ),
  hooks: (): MatrixRun[] =>
    HOOK_FAULTS.map((hook) => ({ name: `hook/${hook.name}`, verb: "run", command: [], breaks: hook.exposes, hook })),
  /** The server mutants again, against the explorer alone. It does not try forms of input, and measures no resources. */
  explorer: (): MatrixRun[] =>
    MUTANTS.filter(({ breaks, transport }) => !transport && !NOT_EXPLORED.test(breaks)).map(({ name }) => ({
      ...matrixRun(SERVERS, name, [name], "anything"),
      flags: ["--explore"],
    })),
  /** Faults of the Python server that were written from the spec alone. Many show only in a whole run. */
  blind(): MatrixRun[] {
    const command = [PYTHON_SERVERS.program ?? "", "-B", packageFile("fixtures/mutants/python/blind/main.py")];
    const faults: Pick<Mutant, "name" | "breaks">[] = JSON.parse(
      execFileSync(String(command[0]), [...command.slice(1), "--list"]).toString(),
    );
    return faults.map(({ name, breaks }) => ({
      name: `python/${name}`,
      verb: "run",
      command: [...command, name],
      breaks,
    }));
  },
  reference: (): MatrixRun[] => [{ name: "reference", verb: "run", command: referenceCommand("target") }],
  stryker: async (out: string, seed: number): Promise<MatrixRun[]> =>
    (await import("./stryker.ts")).strykerRuns(out, seed),
  groups: (): MatrixRun[] => FAMILIES.flatMap(groupsOf),
  variants: (): MatrixRun[] =>
    FAMILIES.flatMap((family) => family.variants.map(({ name }) => matrixRun(family, name, [name]))),
};
