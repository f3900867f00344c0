import { randomInt } from "node:crypto";
import { readBaseline } from "../../reports/baseline.ts";
import { clearReports } from "../../reports/clear.ts";
import { createProgress } from "../../reports/progress.ts";
import { oneLine, plain } from "../../reports/text.ts";
import { conclude } from "../../spec/judges/verdict.ts";
import type { Traces } from "../../spec/schemas/evidence.ts";
import type { Observations } from "../../spec/schemas/report.ts";
import { Qualification, type RunOptions } from "../engine/qualify.ts";
import type { Subject } from "../engine/subject.ts";
import { deliver } from "./deliver.ts";
import { DEFAULT_OUT, type QualifyOptions } from "./options.ts";
import { readReplay, replayCommand } from "./replay.ts";

const REPLAY_OUT = "reports/replay";

export interface SuiteRun {
  verb: "run" | "client";
  /** The arguments that attach the same subject again, for the command that replays a failure. */
  targetArguments: string[];
  open(): Promise<Subject>;
  /** Called once the subject has stopped, for what can be seen only then. */
  afterwards?(out: string): Promise<Partial<Observations>>;
}

async function observe(subject: Subject, options: RunOptions): Promise<{ seen: Observations; traces: Traces }> {
  const qualification = new Qualification(subject, options);
  const { name, version } = subject.observations().target;
  console.log(
    plain(
      `rangecheck: ${oneLine(`${name} ${version}`.trim())}, profiles ${subject.profiles.join(", ")}, seed ${options.seed}`,
    ),
  );
  const progress = createProgress(process.stdout, qualification.selection.checks.size);
  qualification.listener = progress;
  await qualification.runAll().finally(() => progress.stop());
  return { seen: qualification.observations(), traces: await qualification.traces() };
}

/** One whole run, from its options to its reports and its exit code. */
export async function runAndReport(suiteRun: SuiteRun, options: QualifyOptions): Promise<number> {
  const out = options.out ?? (options.replay ? REPLAY_OUT : DEFAULT_OUT);
  const replay = options.replay === undefined ? undefined : await readReplay(options.replay, out);
  await clearReports(out);
  const waivers = options.baseline === undefined ? [] : await readBaseline(options.baseline);
  const scales = Object.entries({ "--time-scale": options.timeScale, "--effort": options.effort }).flatMap(
    ([flag, value]) => (value === 1 ? [] : [flag, String(value)]),
  );

  const subject = await suiteRun.open();
  const { seen, traces } = await observe(subject, {
    ...options,
    seed: options.seed ?? replay?.seed ?? randomInt(2 ** 31),
    replay,
    waivers,
    replayCommand: (id) =>
      replayCommand(suiteRun.verb, out, id, [...scales, ...suiteRun.targetArguments], options.replay),
  }).finally(() => subject.close());

  if (replay && seen.failures.length === 0 && seen.checks.some(({ state }) => state === "verified"))
    console.log(`The saved case of ${replay.requirement} passes now.`);
  return deliver(out, conclude({ ...seen, ...(await suiteRun.afterwards?.(out)) }), traces);
}
