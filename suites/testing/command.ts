import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { scratch } from "../../reports/testing/runs.ts";
import { packageFile } from "../../spec/installation.ts";
import type { Report } from "../../spec/schemas/report.ts";

export const BIN = packageFile("dist/suites/cli/bin.js");

/** The reference with these mutants and variants. */
export const changed = (...names: string[]) => [
  process.execPath,
  packageFile("dist/fixtures/mutants/bin.js"),
  ...names,
];

export async function execute([program = "", ...args]: string[], cwd: string, environment = {}) {
  // What npm and vitest set for this process would steer the npm and vitest that it starts.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(VITEST|GITHUB_ACTIONS|npm_(package|lifecycle|config_local_prefix))/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), NO_COLOR: "1", ...environment };
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  onTestFinished(() => void child.kill());
  const [[code], stdout, stderr] = await Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
  return { code, stdout, stderr, output: stdout + stderr };
}

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
}

/** A user's project that has this checkout as its rangecheck. */
export function project(files: Record<string, string> = {}) {
  const folder = scratch();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(dirname(packageFile("package.json")), join(folder, "node_modules/rangecheck"));
  symlinkSync(packageFile("node_modules/vitest"), join(folder, "node_modules/vitest"));
  writeFiles(folder, { "package.json": '{"type": "module"}', ...files });
  return folder;
}

export const rangecheck = (args: string[], cwd = scratch(), environment = {}) =>
  execute([process.execPath, BIN, ...args], cwd, environment);

/** A run that must reach a verdict. */
export async function run(args: string[], cwd?: string, environment = {}) {
  const path = join(scratch(), "report.json");
  const result = await rangecheck(["run", "--out", dirname(path), ...args], cwd, environment);
  if (!existsSync(path)) throw new Error(`The run reached no verdict: ${result.output}`);
  const report: Report = JSON.parse(readFileSync(path, "utf8"));
  const having = (status: string) =>
    report.requirements.filter((it) => it.status === status && !it.left_out).map(({ id }) => id as string);
  const statusOf = (id: string) => report.requirements.find((it) => it.id === id)?.status;
  return { ...result, report, having, statusOf, out: dirname(path) };
}
