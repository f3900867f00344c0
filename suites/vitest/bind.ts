import { randomInt } from "node:crypto";
import { relative } from "node:path";
import { quote } from "shell-quote";
import { describe, type RunnerTask, type RunnerTestCase, test } from "vitest";
import { readBaseline } from "../../reports/baseline.ts";
import { clearReports } from "../../reports/clear.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { writeReports } from "../../reports/write.ts";
import { conclude } from "../../spec/judges/verdict.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import type { Report } from "../../spec/schemas/report.ts";
import type { Check } from "../engine/check.ts";
import { Qualification } from "../engine/qualify.ts";
import { requireSomethingTested } from "../engine/selection.ts";
import type { OpenOptions, Subject } from "../engine/subject.ts";
import { undoAll } from "../targets/cleanup.ts";
import { type Outcome, outcomeOfCheck, outcomeOfRun, unshownFailure } from "./outcome.ts";

const VERDICT = "the verdict";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Each is the flag of `rangecheck run` of that name. */
export interface TestOptions {
  /** The variable RANGECHECK_SEED wins over it. */
  seed?: number;
  effort?: number;
  only?: string;
  jobs?: number;
  timeScale?: number;
  baseline?: string;
  /** Without it, no reports are written. */
  out?: string;
}

function seedOf({ seed = randomInt(2 ** 31) }: TestOptions): number {
  const chosen = Number(process.env.RANGECHECK_SEED || seed);
  if (!Number.isSafeInteger(chosen)) throw new UsageError("The seed, or RANGECHECK_SEED, must be a whole number.");
  return chosen;
}

/** A worker that dies of a signal runs no exit hook, and its target is in another process group. */
function leaveNothing(signal: NodeJS.Signals): void {
  undoAll();
  process.kill(process.pid, signal);
}

/** A suite with its subject's settings. */
export interface BoundSuite {
  checks: Check[];
  open(options: OpenOptions): Promise<Subject>;
}

/** Runs these checks at once, as the command does, whatever vitest's `maxConcurrency`. */
async function qualify(
  suite: BoundSuite,
  options: TestOptions,
  wanted: Set<string>,
  testFile: string,
): Promise<Report> {
  const { effort = 1, timeScale = 1, jobs, only, baseline, out } = options;
  if (out) await clearReports(out);
  if (!(effort > 0 && timeScale > 0)) throw new UsageError("effort and timeScale must be above 0.");
  const seed = seedOf(options);
  const waivers = baseline === undefined ? [] : await readBaseline(baseline);
  const subject = await suite.open({ seed, jobs, effort, timeScale });
  try {
    const replayCommand = (id: RequirementId): string => {
      const check = qualification.runner.findings.counterexamples().get(id)?.check.id;
      return `RANGECHECK_SEED=${seed} ${quote(["npx", "vitest", "run", relative(".", testFile), "-t", ` ${check}$`])}`;
    };
    const qualification = new Qualification(subject, {
      seed,
      effort,
      timeScale,
      only,
      waivers,
      shrink: true,
      replayCommand,
    });
    const { checks } = qualification.selection;
    // The verdict is about every check, so asking for it runs them all.
    if (!wanted.has(VERDICT)) for (const check of checks) if (!wanted.has(check.id)) checks.delete(check);
    await qualification.runAll();
    const report = conclude(qualification.observations());
    requireSomethingTested(report);
    if (out) await writeReports(out, report, await qualification.traces());
    return report;
  } finally {
    await subject.close();
  }
}

/** The names of the tests under this task that vitest's filters have left to run. */
const selectedIn = (task: RunnerTask): string[] =>
  task.type === "suite" ? task.tasks.flatMap(selectedIn) : task.mode === "skip" ? [] : [task.name];

/** Adds a test for each check of a suite, and one for the verdict. */
export function addTests(title: string, suite: BoundSuite, options: TestOptions): void {
  let run: Promise<Report> | undefined;
  let wanted = new Set<string>();

  async function start(task: RunnerTestCase): Promise<Report> {
    wanted = new Set(selectedIn((task.name === VERDICT ? task.suite : task.suite?.suite) ?? task.file));
    for (const signal of SIGNALS) process.once(signal, leaveNothing);
    try {
      return await qualify(suite, options, wanted, task.file.filepath);
    } finally {
      for (const signal of SIGNALS) process.off(signal, leaveNothing);
    }
  }

  // No time limit: the harness bounds each wait itself.
  const add = (name: string, outcomeOf: (report: Report) => Outcome): void =>
    test.concurrent(name, { timeout: 0, retry: 0 }, async ({ task, skip, expect }) => {
      const first = run === undefined;
      run ??= start(task);
      // Any check can come upon any violation, so no test is decided before all have run.
      const report = await run.catch((error) => (first ? Promise.reject(error) : skip("the run could not be made")));
      const own = outcomeOf(report);
      // Where a filter has left the verdict's test out, the first test answers for it.
      const failure = own.failure ?? (first && !wanted.has(VERDICT) ? unshownFailure(report, wanted) : undefined);
      if (failure) throw Object.assign(new Error(failure), { name: "rangecheck", stack: "" });
      if (own.skipped) skip(own.skipped);
      // For projects that set `expect.requireAssertions`.
      expect(report.cases).toBeGreaterThan(0);
    });

  describe(title, () => {
    // Each test stands under its requirements, so that `vitest -t` finds it by their ids too.
    for (const { id, covers } of suite.checks)
      describe.concurrent(covers.join(" "), () => add(id, (report) => outcomeOfCheck(report, id)));
    add(VERDICT, outcomeOfRun);
  });
}
