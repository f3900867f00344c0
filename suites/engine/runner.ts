import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { stoppedAt } from "../../reports/outline.ts";
import { type Finding, keyOf } from "../../spec/judges/finding.ts";
import { BAILED } from "../../spec/judges/verdict.ts";
import { type RequirementId, requirement } from "../../spec/requirements.ts";
import { SCENARIO } from "../../spec/schemas/evidence.ts";
import type { CheckResult, Observations } from "../../spec/schemas/report.ts";
import { casesOf } from "./cases.ts";
import type { Check } from "./check.ts";
import { type FailedCase, minimise } from "./counterexample.ts";
import { Findings, narrowedTo } from "./findings.ts";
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
  hasWaivers: boolean;
  onCase?(): void;
}

type Evidence = Pick<CheckResult, "trusted" | "confirmed" | "situations">;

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
  readonly findings: Findings;
  readonly pairs = new Set<string>();
  readonly inputs: Observations["inputs"] = {};
  /** The fixed scenario's case, if it ran to its end. */
  scenario?: Attempt;
  private readonly broken = new Map<Check, Map<string, Finding>>();
  private readonly situations = new Set<string>();
  private readonly bail = new AbortController();

  constructor(
    private readonly subject: Subject,
    private readonly options: RunnerOptions,
  ) {
    setMaxListeners(0, this.bail.signal);
    this.findings = new Findings(options.isWaived);
  }

  /** Runs the check's cases, or the one that is replayed. */
  async run(check: Check, replayed?: { given: unknown }): Promise<CheckResult> {
    const inapplicable = this.subject.inapplicable(check);
    if (inapplicable) return resultOf(check, "not_applicable", inapplicable);

    const { seed, effort } = this.options;
    const { most = Infinity, atOnce = 1 } = this.subject.pace(check);
    const givens = replayed
      ? [replayed.given]
      : casesOf(check, seed, effort).slice(
          0,
          Math.max(Math.ceil(most * Math.max(effort, 1)), check.examples?.length ?? 0),
        );
    const startedAt = performance.now();
    const tally = { ran: 0, reached: 0, stopped: false, missed: false, reason: BAILED };

    const evidence: Evidence = {};

    const runCase = async (given: unknown, index: number): Promise<void> => {
      if (tally.stopped || this.bail.signal.aborted) return;
      const attempts = await this.subject.execute(check, given, this.bail.signal);
      const last = attempts.at(-1);
      if (!last) return;
      for (const attempt of attempts) this.note({ check, index: replayed ? undefined : index, given, attempt });
      const setback = last.stoppedBy ? stoppedAt(last.stoppedBy.requirement) : last.inconclusive;
      if (setback === undefined) this.count(check, last, evidence);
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
      ...evidence,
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
    if (failed.index === undefined) return;
    await minimise(this.subject, failed, this.options);
    this.findings.refine(failed);
  }

  private note(found: Omit<FailedCase, "finding" | "shrinks">): void {
    const { only } = this.options;
    for (const met of found.attempt.findings) {
      const asMet = { ...found, finding: met, shrinks: 0 };
      // A replay may be of a narrower requirement than the model names at first.
      const narrower =
        found.index === undefined &&
        !only?.includes(met.requirement) &&
        met.circumstances?.find((it) => only?.includes(it));
      const failed = narrower ? narrowedTo(narrower, asMet) : asMet;
      const { finding } = failed;
      const id = finding.requirement;
      // What --only left out is reported only where it stands in the way of what was selected.
      const inTheWay = finding === found.attempt.stoppedBy || id === "target.responsive";
      if (!isClaimed(id, this.subject.profiles) || !(inTheWay || (only?.includes(id) ?? true))) continue;
      this.findings.add(failed);
      if (!found.attempt.tentative)
        this.broken.set(found.check, (this.broken.get(found.check) ?? new Map()).set(keyOf(finding), finding));
      // A finding of the model's may yet turn out to repeat a waived one.
      const mayBeEcho = this.options.hasWaivers && (finding.byModel || found.check.exploratory);
      if (requirement(id).level === "must" && this.options.bail && !this.options.isWaived(finding) && !mayBeEcho)
        this.bail.abort();
    }
  }

  private countPairs(situation: string): void {
    if (this.situations.has(situation)) return;
    this.situations.add(situation);
    const names = situation.split("\n").sort();
    for (const [index, first] of names.entries())
      for (const second of names.slice(index + 1)) this.pairs.add(`${first} + ${second}`);
  }

  private count(check: Check, attempt: Attempt, evidence: Evidence): void {
    for (const { reason, ids = check.covers } of attempt.trusted ?? [])
      for (const id of ids.filter((it) => check.covers.includes(it)))
        evidence.trusted = { [id]: reason, ...evidence.trusted };
    for (const id of attempt.confirmed ?? [])
      if (check.covers.includes(id)) evidence.confirmed = [...new Set(evidence.confirmed).add(id)];
    if (attempt.tested)
      evidence.situations = check.covers.filter(
        (id) => evidence.situations?.includes(id) || attempt.tested?.includes(id),
      );
    for (const situation of attempt.situations ?? []) this.countPairs(situation);
    if (check.id === SCENARIO.check) this.scenario = attempt;
    for (const [dimension, name] of attempt.reached) {
      const classes = this.inputs[dimension] ?? {};
      this.inputs[dimension] = Object.assign(classes, { [name]: (classes[name] ?? 0) + 1 });
    }
  }
}
