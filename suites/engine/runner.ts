import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { type RequirementId, requirement } from "../../spec/requirements.ts";
import { SCENARIO } from "../../spec/schemas/evidence.ts";
import type { CheckResult, Observations } from "../../spec/schemas/report.ts";
import { casesOf } from "./cases.ts";
import type { Check } from "./check.ts";
import { type FailedCase, isBetter, minimise } from "./counterexample.ts";
import { isClaimed } from "./selection.ts";
import type { Attempt, Subject } from "./subject.ts";

export interface RunnerOptions {
  seed: number;
  effort: number;
  timeScale: number;
  only?: RequirementId[];
  /** Tells whether a failure of this requirement ends the run. */
  bailsOn?(id: RequirementId): boolean;
  onCase?(): void;
}

export const resultOf = (check: Check, state: CheckResult["state"], reason?: string): CheckResult => ({
  id: check.id,
  covers: check.covers,
  supplementary: check.supplementary ?? false,
  state,
  reason,
  cases: 0,
  duration_ms: 0,
});

/** Runs checks on a subject, and keeps the best counterexample to each requirement. */
export class Runner {
  readonly failures = new Map<RequirementId, FailedCase>();
  readonly inputs: Observations["inputs"] = {};
  /** The fixed scenario's case, if it ran to its end. */
  scenario?: Attempt;
  private readonly broken = new Map<Check, Set<RequirementId>>();
  private readonly bail = new AbortController();

  constructor(
    private readonly subject: Subject,
    private readonly options: RunnerOptions,
  ) {
    setMaxListeners(0, this.bail.signal);
  }

  /** Runs the check's cases, or the one that is replayed. */
  async run(check: Check, replayed?: { given: unknown }): Promise<CheckResult> {
    const inapplicable = this.subject.inapplicable(check);
    if (inapplicable) return resultOf(check, "not_applicable", inapplicable);

    const { seed, effort } = this.options;
    const { most = Infinity, atOnce = 1 } = this.subject.pace(check);
    const givens = replayed
      ? [replayed.given]
      : casesOf(check, seed, effort).slice(0, Math.ceil(most * Math.max(effort, 1)));
    const startedAt = performance.now();
    const tally = { ran: 0, reached: 0, stopped: false, missed: false, reason: "the run stopped at a failed must" };

    const runCase = async (given: unknown, index: number): Promise<void> => {
      if (tally.stopped || this.bail.signal.aborted) return;
      const attempts = await this.subject.execute(check, given, this.bail.signal);
      const last = attempts.at(-1);
      if (!last) return;
      for (const attempt of attempts) this.note({ check, index: replayed ? undefined : index, given, attempt });
      const setback = last.stoppedBy
        ? `its cases stop at the failure of ${last.stoppedBy.requirement}`
        : last.inconclusive;
      if (setback === undefined) this.count(check, last);
      tally.ran += last.lacking || last.firstContact ? 0 : 1;
      tally.reached += setback === undefined ? 1 : 0;
      tally.reason = setback ?? tally.reason;
      const missed =
        last.inconclusive !== undefined && (last.lacking === true || index < (check.examples?.length ?? 0));
      tally.missed ||= missed;
      tally.stopped ||=
        last.costly === true ||
        (missed && !last.lacking) ||
        check.covers.every((id) => this.broken.get(check)?.has(id));
      this.options.onCase?.();
    };
    await pLimit(atOnce).map(givens, runCase);

    const verified = tally.reached >= givens.length / 2 && !tally.missed && !this.bail.signal.aborted;
    return {
      ...(verified ? resultOf(check, "verified") : resultOf(check, "unverified", tally.reason)),
      cases: tally.ran,
      duration_ms: Math.round(performance.now() - startedAt),
    };
  }

  /** What the cases of this check broke, whether it covers that or not. */
  brokenBy(check: Check): RequirementId[] {
    return [...(this.broken.get(check) ?? [])];
  }

  /** Replaces a counterexample by the smallest one that can be found in a bounded time. */
  async shrink(failed: FailedCase): Promise<void> {
    if (failed.index !== undefined) await minimise(this.subject, failed, this.options);
  }

  private note(found: Omit<FailedCase, "finding" | "shrinks">): void {
    for (const finding of found.attempt.findings) {
      const id = finding.requirement;
      // What --only left out is reported only where it stands in the way of what was selected.
      const inTheWay = finding === found.attempt.stoppedBy || id === "target.responsive";
      if (!isClaimed(id, this.subject.profiles) || !(inTheWay || (this.options.only?.includes(id) ?? true))) continue;
      const failed = { ...found, finding, shrinks: 0 };
      const known = this.failures.get(id);
      if (!known || isBetter(failed, known)) this.failures.set(id, failed);
      if (!found.attempt.tentative) this.broken.set(found.check, (this.broken.get(found.check) ?? new Set()).add(id));
      if (requirement(id).level === "must" && this.options.bailsOn?.(id)) this.bail.abort();
    }
  }

  private count(check: Check, attempt: Attempt): void {
    if (check.id === SCENARIO.check) this.scenario = attempt;
    for (const [dimension, name] of attempt.reached) {
      const classes = this.inputs[dimension] ?? {};
      this.inputs[dimension] = Object.assign(classes, { [name]: (classes[name] ?? 0) + 1 });
    }
  }
}
