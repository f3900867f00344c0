import { readFileSync, writeFileSync } from "node:fs";
import { program } from "commander";
import { SURVEY_ROWS } from "../../../fixtures/survey/index.ts";
import { groupBy } from "../../../reports/outline.ts";
import { counted, plain } from "../../../reports/text.ts";
import { packageFile } from "../../../spec/installation.ts";
import { numberFrom } from "../../cli/options.ts";
import { exitOnSignals } from "../../targets/cleanup.ts";
import { type Examined, examine } from "./examine.ts";
import { withSection } from "./table.ts";

const PAGE = packageFile("docs/survey.md");

program
  .name("npm run survey --")
  .description("Runs the suites on published programs. Exits 1 on a failure that is not confirmed without them.")
  .argument(
    "[names...]",
    "programs, or `http` or `pages` for all of a suite, which rewrites its part of docs/survey.md",
  )
  .option("--seed <n>", "fixes the generated cases", numberFrom(0, Number.MAX_SAFE_INTEGER, "whole number"), 1)
  .option("--out <dir>", "where each program's report is kept", "reports/survey")
  .parse();
exitOnSignals();

const { seed, out } = program.opts<{ seed: number; out: string }>();
const names = program.args;
for (const name of names)
  if (!SURVEY_ROWS.some((row) => row.name === name || row.suite === name))
    program.error(`The survey has no ${name}. It has ${SURVEY_ROWS.map((row) => row.name).join(", ")}.`);

for (const [suite, rows] of groupBy(SURVEY_ROWS, (row) => row.suite)) {
  const isWhole = names.length === 0 || names.includes(suite);
  const results: Examined[] = [];
  for (const row of rows.filter(({ name }) => isWhole || names.includes(name))) {
    const result = await examine(row, seed, out);
    results.push(result);
    const { verdict = "no verdict", problems } = result;
    const standing = problems.length > 0 ? "NOT CONFIRMED" : `${counted(row.defects.length, "departure")} confirmed`;
    console.log(plain([`${row.name} ${row.version}: ${verdict}, ${standing}`, ...problems].join("\n  ")));
  }
  if (results.some(({ problems }) => problems.length > 0)) process.exitCode = 1;
  else if (isWhole) writeFileSync(PAGE, withSection(readFileSync(PAGE, "utf8"), suite, results));
}
