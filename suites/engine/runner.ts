import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { type Finding, keyOf } from "../../spec/judges/finding.ts";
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
  /** Ends the run at the first failure of a must that is not waived. */
  bail?: boolean;
  isWaived(finding: Finding): boolean;
  onCase?(): void;
}

export const resultOf = (check: Check, state: CheckResult["state"], reason?: string): CheckResult => ({
  id: check.id,
  covers: check.covers,
  supplementary: check.supplementary ?? false,
  tries: check.tries,
  state,
  reason,
  cases: 0,
  duration_ms: 0,
});

/** Runs checks on a subject, and keeps the best counterexample to each requirement. */
export class Runner {
  readonly failures = new Map<RequirementId, FailedCase>();
  /** The first finding of each kind. */
  readonly findings = new Map<string, Finding>();
  readonly inputs: Observations["inputs"] = {};
  /** The fixed scenario's case, if it ran to its end. */
  scenario?: Attempt;
  private readonly broken = new Map<Check, Map<string, Finding>>();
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

    const word: Pick<CheckResult, "trusted" | "confirmed"> = {};

    const runCase = async (given: unknown, index: number): Promise<void> => {
      if (tally.stopped || this.bail.signal.aborted) return;
      const attempts = await this.subject.execute(check, given, this.bail.signal);
      const last = attempts.at(-1);
      if (!last) return;
      for (const attempt of attempts) this.note({ check, index: replayed ? undefined : index, given, attempt });
      const setback = last.stoppedBy
        ? `its cases stop at the failure of ${last.stoppedBy.requirement}`
        : last.inconclusive;
      if (setback === undefined) this.count(check, last, word);
      tally.ran += last.lacking || last.firstContact ? 0 : 1;
      tally.reached += setback === undefined ? 1 : 0;
      tally.reason = setback ?? tally.reason;
      const missed =
        last.inconclusive !== undefined && (last.lacking === true || index < (check.examples?.length ?? 0));
      tally.missed ||= missed;
      // A check goes on after a failure, since a baseline has to know every kind of it.
      tally.stopped ||= last.costly === true || (missed && !last.lacking);
      this.options.onCase?.();
    };
    await pLimit(atOnce).map(givens, runCase);

    const verified = tally.reached >= givens.length / 2 && !tally.missed && !this.bail.signal.aborted;
    return {
      ...(verified ? resultOf(check, "verified") : resultOf(check, "unverified", tally.reason)),
      ...word,
      cases: tally.ran,
      duration_ms: Math.round(performance.now() - startedAt),
    };
  }

  /** What the cases of this check found, whether it covers that or not. */
  foundBy(check: Check): Finding[] {
    return [...(this.broken.get(check)?.values() ?? [])];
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
      const [waived, knownWaived] = [finding, known?.finding ?? finding].map(this.options.isWaived);
      // The counterexample that is shown must be of what fails the run.
      if (!known || (waived === knownWaived ? isBetter(failed, known) : knownWaived)) this.failures.set(id, failed);
      if (!this.findings.has(keyOf(finding))) this.findings.set(keyOf(finding), finding);
      if (!found.attempt.tentative)
        this.broken.set(found.check, (this.broken.get(found.check) ?? new Map()).set(keyOf(finding), finding));
      if (requirement(id).level === "must" && this.options.bail && !waived) this.bail.abort();
    }
  }

  private count(check: Check, attempt: Attempt, word: Pick<CheckResult, "trusted" | "confirmed">): void {
    for (const { reason, ids = check.covers } of attempt.trusted ?? [])
      for (const id of ids.filter((it) => check.covers.includes(it))) word.trusted = { [id]: reason, ...word.trusted };
    for (const id of attempt.confirmed ?? [])
      if (check.covers.includes(id)) word.confirmed = [...new Set(word.confirmed).add(id)];
    if (check.id === SCENARIO.check) this.scenario = attempt;
    for (const [dimension, name] of attempt.reached) {
      const classes = this.inputs[dimension] ?? {};
      this.inputs[dimension] = Object.assign(classes, { [name]: (classes[name] ?? 0) + 1 });
    }
  }
}
