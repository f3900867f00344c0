import { randomInt } from "node:crypto";
import { relative } from "node:path";
import { quote } from "shell-quote";
import { describe, type RunnerTestCase, test } from "vitest";
import { readBaseline } from "../../reports/baseline.ts";
import { clearReports } from "../../reports/clear.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { writeReports } from "../../reports/write.ts";
import { conclude } from "../../spec/judges/verdict.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import type { Report } from "../../spec/schemas/report.ts";
import { attachmentOf } from "../cli/attachment.ts";
import { type Config, checkedConfig } from "../cli/config.ts";
import { Qualification } from "../engine/qualify.ts";
import { SERVER_CHECKS } from "../server/checks/index.ts";
import { ServerSubject } from "../server/subject.ts";
import { undoAll } from "../targets/cleanup.ts";
import { type Outcome, outcomeOfCheck, outcomeOfRun } from "./outcome.ts";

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

/** Runs all the checks that vitest has selected at once, as the command does, whatever its `maxConcurrency`. */
async function qualify(config: Config, options: TestOptions, { suite, file }: RunnerTestCase): Promise<Report> {
  const { effort = 1, timeScale = 1, jobs, only, baseline, out } = options;
  if (!(effort > 0 && timeScale > 0)) throw new UsageError("effort and timeScale must be above 0.");
  const wanted = new Set(suite?.tasks.filter(({ mode }) => mode !== "skip").map(({ name }) => name));
  const seed = seedOf(options);
  const waivers = baseline === undefined ? [] : await readBaseline(baseline);
  if (out) await clearReports(out);

  const subject = await ServerSubject.open(SERVER_CHECKS, attachmentOf(config), {
    profiles: config.profile,
    jobs,
    effort,
    timeScale,
  });
  try {
    const replayCommand = (id: RequirementId): string => {
      const check = qualification.runner.failures.get(id)?.check.id;
      return `RANGECHECK_SEED=${seed} ${quote(["npx", "vitest", "run", relative(".", file.filepath), "-t", ` ${check}$`])}`;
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
    if (out) await writeReports(out, report, await qualification.traces());
    return report;
  } finally {
    await subject.close();
  }
}

/** Adds a test for each check of a server, and one for the verdict. */
export function testServer(config: Config, options: TestOptions = {}): void {
  const checked = checkedConfig(config, "The first argument of testServer");
  let run: Promise<Report> | undefined;

  async function start(task: RunnerTestCase): Promise<Report> {
    for (const signal of SIGNALS) process.once(signal, leaveNothing);
    try {
      return await qualify(checked, options, task);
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
      const { failure, skipped } = outcomeOf(report);
      if (failure) throw Object.assign(new Error(failure), { name: "rangecheck", stack: "" });
      if (skipped) skip(skipped);
      // For projects that set `expect.requireAssertions`.
      expect(report.cases).toBeGreaterThan(0);
    });

  describe("rangecheck", () => {
    for (const { id } of SERVER_CHECKS) add(id, (report) => outcomeOfCheck(report, id));
    add(VERDICT, outcomeOfRun);
  });
}
