import { randomInt } from "node:crypto";
import type { Signer } from "../../reports/attestation.ts";
import { readBaseline } from "../../reports/baseline.ts";
import { clearReports } from "../../reports/clear.ts";
import { createProgress } from "../../reports/progress.ts";
import { oneLine, plain, withoutPasswords } from "../../reports/text.ts";
import { conclude } from "../../spec/judges/verdict.ts";
import type { SuiteName } from "../../spec/requirements.ts";
import type { Traces } from "../../spec/schemas/evidence.ts";
import type { Observations } from "../../spec/schemas/report.ts";
import { Qualification, type RunOptions } from "../engine/qualify.ts";
import { requireSomethingTested } from "../engine/selection.ts";
import type { OpenOptions, Subject } from "../engine/subject.ts";
import { beginCoverage } from "./coverage.ts";
import { deliver } from "./deliver.ts";
import { type CoverageOptions, outOf, type QualifyOptions } from "./options.ts";
import { readReplay, replayCommand } from "./replay.ts";

export interface SuiteRun {
  verb: SuiteName;
  /** The arguments that attach the same subject again, for the command that replays a failure. */
  targetArguments: string[];
  /** Whether the suite starts the subject itself, as code coverage needs. */
  launches?: boolean;
  signer: Signer | undefined;
  open(options: OpenOptions): Promise<Subject>;
}

async function observe(
  subject: Subject,
  options: RunOptions,
  verbose?: boolean,
): Promise<{ seen: Observations; traces: Traces }> {
  const qualification = new Qualification(subject, options);
  const { name, version, inferred = [] } = subject.observations().target;
  console.log(
    plain(
      `rangecheck: ${oneLine(withoutPasswords(`${name} ${version}`.trim()))}, profiles ${subject.profiles.join(", ")}, seed ${options.seed}`,
    ),
  );
  for (const conclusion of inferred) console.log(plain(`  ${oneLine(withoutPasswords(conclusion))}`));
  const progress = createProgress(process.stdout, qualification.selection.checks.size, verbose);
  qualification.listener = progress;
  await qualification.runAll().finally(() => progress.stop());
  return { seen: qualification.observations(), traces: await qualification.traces() };
}

/** One whole run, from its options to its reports and its exit code. */
export async function runAndReport(suiteRun: SuiteRun, options: QualifyOptions & CoverageOptions): Promise<number> {
  const out = outOf(options);
  const replay = options.replay === undefined ? undefined : await readReplay(options.replay, out);
  await clearReports(out, suiteRun.signer);
  const waivers = options.baseline === undefined ? [] : await readBaseline(options.baseline);
  const scales = Object.entries({ "--time-scale": options.timeScale, "--effort": options.effort }).flatMap(
    ([flag, value]) => (value === 1 ? [] : [flag, String(value)]),
  );

  const seed = options.seed ?? replay?.seed ?? randomInt(2 ** 31);
  const coverage = options.coverage ? beginCoverage(options, suiteRun.launches) : undefined;
  const subject = await suiteRun.open({ ...options, seed, replay, environment: coverage?.environment });
  const { seen, traces } = await observe(
    subject,
    {
      ...options,
      seed,
      replay,
      waivers,
      replayCommand: (id) =>
        replayCommand(suiteRun.verb, out, id, [...scales, ...suiteRun.targetArguments], options.replay),
    },
    options.verbose,
  ).finally(() => subject.close());

  if (replay && seen.failures.length === 0 && seen.checks.some(({ state }) => state === "verified"))
    console.log(`The saved case of ${replay.requirement} passes now.`);
  requireSomethingTested(conclude(seen));
  const report = conclude({ ...seen, code_coverage: await coverage?.measure(out) });
  return deliver(out, report, traces, { signer: suiteRun.signer, verbose: options.verbose });
}
