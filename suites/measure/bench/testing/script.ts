import { packageFile } from "../../../../spec/installation.ts";
import { Launched } from "../../../targets/launch.ts";

/** Runs a built script to its end. With mutants or variants, it is given the reference so changed as its target. */
export async function runScript(script: string, args: string[], ...changes: string[]) {
  const target =
    changes.length > 0 ? ["--", process.execPath, packageFile("dist/fixtures/mutants/bin.js"), ...changes] : [];
  const run = new Launched([process.execPath, packageFile(`dist/suites/${script}`), ...args, ...target], {});
  await new Promise((resolve) => run.child.once("close", resolve));
  return { code: await run.ended, log: run.log() };
}
