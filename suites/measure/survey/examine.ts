import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { SurveyRow } from "../../../fixtures/survey/row.ts";
import { messageOf } from "../../../reports/usage-error.ts";
import { packageFile } from "../../../spec/installation.ts";
import { Report, type Verdict } from "../../../spec/schemas/report.ts";
import { install } from "./install.ts";

export interface Examined {
  row: SurveyRow;
  verdict?: Verdict;
  /** Where the suite and the direct observations disagree. */
  problems: string[];
}

/** Runs the suite on one program, and holds what it reports against the row's own observations. */
export async function examine(row: SurveyRow, seed: number, reports: string): Promise<Examined> {
  const installed = await install(row);
  const out = resolve(reports, row.name.replace(/\W+/g, "-"));
  const suite = [packageFile("dist/suites/cli/bin.js"), row.suite, "--seed", String(seed), "--out", out];
  const { status, stderr } = spawnSync(process.execPath, [...suite, ...row.arguments(installed)], {
    cwd: installed.folder,
    env: { ...process.env, ...installed.environment, GITHUB_ACTIONS: "" },
    encoding: "utf8",
  });
  if (status === 2 || status === null) return { row, problems: [`The suite gave no verdict: ${stderr.trim()}`] };

  const { verdict, failures } = Report.parse(JSON.parse(readFileSync(join(out, "report.json"), "utf8")));
  const listed = new Set<string>(row.defects.flatMap(({ fails }) => fails));
  const problems = failures
    .filter(({ requirement }) => !listed.has(requirement))
    .map(({ requirement, message }) => `${requirement} failed, and has no confirmation: ${message}`);
  for (const id of listed)
    if (!failures.some(({ requirement }) => requirement === id)) problems.push(`The suite missed the defect of ${id}.`);
  for (const { fails, observe, got, right } of row.defects) {
    const observed = await observe(installed).catch((error) => `an error: ${messageOf(error)}`);
    if (observed !== got || got === right)
      problems.push(`${fails.join(", ")} is not confirmed: expected "${got}", and observed "${observed}".`);
  }
  return { row, verdict, problems };
}
