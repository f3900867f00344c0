import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { scratch } from "../../reports/testing/runs.ts";
import { packageFile } from "../../spec/installation.ts";
import type { Report } from "../../spec/schemas/report.ts";

export const RANGECHECK = [process.execPath, packageFile("dist/suites/cli/bin.js")];

/** The reference with these mutants and variants applied. */
export const changed = (...names: string[]) => [
  process.execPath,
  packageFile("dist/fixtures/mutants/bin.js"),
  ...names,
];

export function start([program, ...args]: string[], environment = {}, cwd = scratch()) {
  const child = spawn(program, args, { cwd, env: { ...process.env, GITHUB_ACTIONS: "", ...environment } });
  const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]).then(
    ([[code], stdout, stderr]) => {
      const path = join(cwd, "reports/latest/report.json");
      const report: Report = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
      const statusOf = (id: string) => report.requirements.find((it) => it.id === id)?.status;
      return { code, stdout, stderr, cwd, report, statusOf };
    },
  );
  return { child, ended };
}

/** Runs the command in a new folder, and gives what it printed and reported there. */
export const rangecheck = (...args: string[]) => start([...RANGECHECK, ...args]).ended;
