import type { Progress } from "../../reports/progress.ts";
import { suiteIdentity } from "../../reports/suite-identity.ts";
import { withoutPasswords } from "../../reports/text.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { type Finding, kindOf } from "../../spec/judges/finding.ts";
import { isWaived } from "../../spec/judges/waivers.ts";
import { isRequirementId, type RequirementId } from "../../spec/requirements.ts";
import type { ReplayFile, Traces } from "../../spec/schemas/evidence.ts";
import type { CheckResult, Counterexample, Observations, Waiver } from "../../spec/schemas/report.ts";
import type { Check } from "./check.ts";
import type { FailedCase } from "./counterexample.ts";
import { Runner, resultOf } from "./runner.ts";
import { isClaimed, type Selection, select } from "./selection.ts";
import type { Subject } from "./subject.ts";

export interface RunOptions {
  seed: number;
  effort: number;
  timeScale: number;
  only?: string;
  explore?: boolean;
  shard?: Observations["selection"]["shard"];
  bail?: boolean;
  shrink: boolean;
  replay?: ReplayFile;
  waivers: Waiver[];
  /** The command that replays the saved failure of a requirement. */
  replayCommand(id: RequirementId): string;
}

/** One run of a subject's checks, from their selection to all that the run saw. */
export class Qualification {
  readonly selection: Selection;
  readonly runner: Runner;
  private readonly results = new Map<Check, CheckResult>();
  private readonly startedAt = new Date();
  listener?: Progress;

  constructor(
    private readonly subject: Subject,
    private readonly options: RunOptions,
  ) {
    const { replay } = options;
    this.selection = replay ? selectReplayed(subject, replay) : select(subject.checks, subject.profiles, options);
    for (const check of this.selection.checks) if (subject.leftOut?.(check)) this.selection.checks.delete(check);
    this.runner = new Runner(subject, {
      ...options,
      only: this.selection.only,
      isWaived: (finding) => this.isWaived(finding),
      hasWaivers: options.waivers.length > 0,
      onCase: () => this.listener?.caseDone(),
    });
  }

  async runCheck(check: Check): Promise<CheckResult> {
    const { replay } = this.options;
    const result = await this.runner.run(check, replay && { given: check.stored?.load(replay.given) ?? replay.given });
    this.results.set(check, result);
    const broken = this.runner.foundBy(check);
    const fault = broken.every((finding) => this.isWaived(finding)) ? "waived" : "FAIL";
    this.listener?.checkDone(result, broken.length > 0 ? fault : undefined);
    return result;
  }

  async runAll(): Promise<void> {
    await Promise.all([...this.selection.checks].map((check) => this.runCheck(check)));
    const worthShrinking = [...this.runner.findings.counterexamples().values()].filter(
      ({ finding }) => this.options.shrink && !this.isWaived(finding),
    );
    await Promise.all(worthShrinking.map((failed) => this.runner.shrink(failed)));
  }

  counterexample({ check, given, finding, attempt, shrinks }: FailedCase): Counterexample {
    const { diagnosis: _diagnosis, circumstances: _circumstances, byModel: _byModel, ...said } = finding;
    return {
      ...said,
      kind: kindOf(finding),
      check: check.id,
      ...attempt.explain(finding),
      given: check.stored?.save(given) ?? given,
      shrinks,
      replay: this.options.replayCommand(finding.requirement),
      replay_from: process.cwd(),
    };
  }

  observations(): Observations {
    const { seed, effort, shard, waivers } = this.options;
    const seen: Observations = {
      suite: suiteIdentity(),
      ...this.subject.observations(),
      profiles: this.subject.profiles,
      seed,
      effort,
      selection: { only: this.selection.only, shard },
      started_at: this.startedAt.toISOString(),
      duration_ms: Date.now() - this.startedAt.getTime(),
      checks: this.subject.checks.map((check) => this.results.get(check) ?? this.notRun(check)),
      failures: [...this.runner.findings.counterexamples().values()].map((failed) => this.counterexample(failed)),
      findings: this.runner.findings.reported(),
      pairs: this.runner.pairs.size > 0 ? [...this.runner.pairs].sort() : undefined,
      waivers,
      inputs: this.runner.inputs,
    };
    // A case is saved exactly as it was, and holds nothing of the user's.
    const clean: Observations = JSON.parse(withoutPasswords(JSON.stringify(seen)));
    return { ...clean, failures: clean.failures.map((it, index) => ({ ...it, given: seen.failures[index]?.given })) };
  }

  /** Call it while the subject is still up, since it reads the ledger's streams. */
  async traces(): Promise<Traces> {
    const failures = [...this.runner.findings.counterexamples()].map(async ([id, { attempt }]) => [
      id,
      await attempt.trace(),
    ]);
    return {
      scenario: await this.runner.scenario?.trace(),
      failures: Object.fromEntries(await Promise.all(failures)),
    };
  }

  private isWaived(finding: Finding): boolean {
    return isWaived(this.options.waivers, finding.requirement, kindOf(finding));
  }

  private notRun(check: Check): CheckResult {
    const claimed = check.covers.some((id) => isClaimed(id, this.subject.profiles));
    const lack = claimed || check.tries ? this.subject.inapplicable(check) : undefined;
    const reason = claimed ? lack : (lack ?? "its profile is not claimed");
    return reason
      ? resultOf(check, "not_applicable", reason)
      : resultOf(check, "left_out", this.subject.leftOut?.(check));
  }
}

function selectReplayed({ checks, profiles }: Subject, replay: ReplayFile): Selection {
  const check = checks.find(({ id }) => id === replay.check);
  if (!check || !isRequirementId(replay.requirement) || !isClaimed(replay.requirement, profiles)) {
    throw new UsageError(
      `The replay file is for ${replay.requirement} in ${replay.check}, which this run does not have.`,
    );
  }
  return { only: [replay.requirement], checks: new Set([check]) };
}
