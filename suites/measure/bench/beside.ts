import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { InvalidArgumentError } from "commander";
import { packageFile } from "../../../spec/installation.ts";
import { temporaryDirectory } from "../../targets/cleanup.ts";
import { runWhole } from "./processes.ts";
import { inTurns } from "./timing.ts";

const SUITE = "dist/suites/cli/bin.js";
const REFERENCE = "dist/reference/cli/bin.js";

export const SLOW_ANSWERS = ["--import", new URL("slow-answers.js", import.meta.url).href];

export function builtCheckout(directory: string): string {
  const missing = [SUITE, REFERENCE].find((file) => !existsSync(join(directory, file)));
  if (missing) throw new InvalidArgumentError(`It has no ${missing}. Name a checkout that has been built.`);
  return resolve(directory);
}

/** The median times of a default run in this checkout and in another. Each suite runs on its own reference. */
export function runsBeside(other: string, rounds: number, nodeOptions: string[]): Promise<[number, number]> {
  const run = (fileOf: (name: string) => string): Promise<unknown> => {
    const target = [process.execPath, ...nodeOptions, fileOf(REFERENCE), "target"];
    const suite = [process.execPath, fileOf(SUITE), "run", "--out", temporaryDirectory().path];
    return runWhole([...suite, "--", ...target], { GITHUB_ACTIONS: "" });
  };
  return inTurns(
    () => run(packageFile),
    () => run((name) => join(other, name)),
    rounds,
  );
}
