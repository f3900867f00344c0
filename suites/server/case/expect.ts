import { type Fields, type Finding, sameJson, show } from "../../../spec/judges/finding.ts";
import type { Exchange, Outcome } from "../../../spec/judges/history.ts";
import { showReply } from "../../../spec/judges/wire.ts";
import type { ErrorCode } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { type Breach, Inconclusive, Violation } from "../../engine/check.ts";
import type { Step } from "../../engine/step-log.ts";
import type { Answer, Told } from "../history/answer.ts";

// Where no requirement is named, a violation is one of the first that the check covers.

export { DAMAGED, GONE, WITHDRAWN } from "../model/reasons.ts";

/** A violation that one exchange shows. */
export class WrongAnswer extends Violation {
  constructor(
    breach: Breach,
    readonly culprit: Step,
  ) {
    super(breach);
  }
}

export function expectOutcome(answer: Exchange & Told, allowed: Outcome[], requirement?: RequirementId): void {
  if (allowed.includes(answer.outcome)) return;
  const { reply, outcome, silence, step, asked } = answer;
  const actual =
    outcome === "garbage" && reply ? `no envelope: ${showReply(reply)}` : silence ? `no answer: ${silence}` : outcome;
  throw new WrongAnswer(
    {
      requirement,
      kind: `${asked} → ${outcome}`,
      message: step.text(),
      expected: allowed.includes("garbage") ? "any refusal" : [...new Set(allowed)].join(" or "),
      actual,
    },
    step,
  );
}

export function expectSuccess(answer: Exchange & Told, requirement?: RequirementId): Fields {
  expectOutcome(answer, ["ok"], requirement);
  return answer.data;
}

export function expectRefusal(
  answer: Exchange & Told,
  codes: ErrorCode | ErrorCode[],
  requirement?: RequirementId,
): void {
  expectOutcome(answer, [codes].flat(), requirement);
}

/** For a read that a check makes on its way: its refusal breaks the basic requirement for that kind of range. */
export function expectServed(read: Answer): void {
  const left = read.artifact.size - Number(read.input.offset);
  expectSuccess(read, left === 0 ? "read.at-end" : left < Number(read.input.length) ? "read.length" : "read.result");
}

export function expectThat(
  holds: boolean,
  message: string,
  expected: string,
  actual: unknown,
  requirement?: RequirementId,
): asserts holds {
  if (!holds)
    throw new Violation({ requirement, message, expected, actual: typeof actual === "string" ? actual : show(actual) });
}

export function expectSame(actual: unknown, expected: unknown, message: string, requirement?: RequirementId): void {
  expectThat(sameJson(actual, expected), message, show(expected), show(actual), requirement);
}

export function expectNo(finding: Finding | undefined): void {
  if (finding) throw new Violation(finding);
}

/** Gives the case up, as one that proves nothing, unless it has reached its situation. */
export function assume(reached: boolean, otherwise: string): asserts reached {
  if (!reached) throw new Inconclusive(otherwise);
}
