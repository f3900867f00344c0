import { type Finding, keyOf } from "../../spec/judges/finding.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import type { Counterexample, ShownExchange } from "../../spec/schemas/report.ts";

const MOST_STEPS = 40;
const MOST_EXCHANGES = 4;

/** Rendered only for a failure, since most cases pass. */
export interface Step {
  text(): string;

  exchange?(): ShownExchange;
}

/** What a case did, and what was found on the way. */
export class StepLog {
  /** What the case took the subject's word for. Without ids, that concerns all that its check covers. */
  readonly trusted: { reason: string; ids?: RequirementId[] }[] = [];
  /** What the case saw from outside, of which others can only take the subject's word. */
  readonly confirmed: RequirementId[] = [];
  private readonly steps: Step[] = [];
  private readonly found = new Map<string, Finding>();
  private readonly places = new Map<Finding, { steps: number; culprit?: Step }>();
  private readonly classes = new Map<string, [string, string]>();

  add(step: string | Step): void {
    this.steps.push(typeof step === "string" ? { text: () => step } : step);
  }

  /** Keeps the first finding of each kind, with the steps that led to it. */
  report(findings: Iterable<Finding>, culprit?: Step): void {
    for (const finding of findings) {
      this.places.set(finding, { steps: this.steps.length, culprit });
      if (!this.found.has(keyOf(finding))) this.found.set(keyOf(finding), finding);
    }
  }

  retract(findings: Finding[]): void {
    for (const finding of findings) if (this.found.get(keyOf(finding)) === finding) this.found.delete(keyOf(finding));
  }

  trust(reason: string, ids?: RequirementId[]): void {
    this.trusted.push({ reason, ids });
  }

  confirm(ids: RequirementId[]): void {
    this.confirmed.push(...ids);
  }

  reach(dimension: string, name: string): void {
    this.classes.set(`${dimension}/${name}`, [dimension, name]);
  }

  get findings(): Finding[] {
    return [...this.found.values()];
  }

  /** The findings, with the one that stopped the case in place of an earlier one of its kind. */
  findingsWith(stoppedBy?: Finding): Finding[] {
    return this.findings.map((it) => (stoppedBy && keyOf(it) === keyOf(stoppedBy) ? stoppedBy : it));
  }

  get reached(): [string, string][] {
    return [...this.classes.values()];
  }

  explain(finding: Finding): Pick<Counterexample, "steps" | "exchanges"> {
    const { steps: count, culprit } = this.places.get(finding) ?? {};
    const steps = this.steps.slice(0, count);
    const texts = steps.map((step) => step.text());
    const surplus = texts.length - MOST_STEPS;
    if (surplus > 0) texts.splice(MOST_STEPS / 2, surplus + 1, `… ${surplus + 1} more steps …`);

    const upToCulprit = culprit
      ? [...steps.slice(0, steps.includes(culprit) ? steps.indexOf(culprit) : undefined), culprit]
      : steps;
    const shown = upToCulprit.filter((step) => step.exchange).slice(-MOST_EXCHANGES);
    return { steps: texts, exchanges: shown.flatMap((step) => step.exchange?.() ?? []) };
  }
}
