import { type Finding, keyOf } from "../../spec/judges/finding.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import { now } from "../targets/clock.ts";
import { type Narration, narrate, type Step } from "./narration.ts";

export type { Step };

/** What a case did, and what was found on the way. */
export class StepLog {
  /** What the case took the subject's word for. Without ids, that concerns all that its check covers. */
  readonly trusted: { reason: string; ids?: RequirementId[] }[] = [];
  /** What the case saw from outside, of which others can only take the subject's word. */
  readonly confirmed: RequirementId[] = [];
  private readonly steps: Step[] = [];
  private readonly addedAt: number[] = [];
  private readonly found = new Map<string, Finding>();
  private readonly places = new Map<Finding, { steps: number; culprit?: Step }>();
  private readonly classes = new Map<string, [string, string]>();

  add(step: string | Step): void {
    this.steps.push(typeof step === "string" ? { text: () => step } : step);
    this.addedAt.push(now());
  }

  /** Keeps the first finding of each kind, with the steps that led to it. */
  report(findings: Iterable<Finding>, culprit?: Step): void {
    for (const finding of findings) {
      this.places.set(finding, { steps: this.steps.length, culprit });
      if (!this.found.has(keyOf(finding))) this.found.set(keyOf(finding), finding);
    }
  }

  culpritOf(finding: Finding): Step | undefined {
    return this.places.get(finding)?.culprit;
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

  explain(finding: Finding): Narration {
    const { steps: count, culprit } = this.places.get(finding) ?? {};
    const timed = this.steps.slice(0, count).map((step, index) => ({ step, at: this.addedAt[index] ?? 0 }));
    return narrate(timed, culprit);
  }
}
