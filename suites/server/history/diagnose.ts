import type { Finding } from "../../../spec/judges/finding.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { CaseScope } from "../case/scope.ts";
import { type Judgement, judgeHistory } from "../model/judge.ts";

/**
 * Has the model judge a case's history. A wrong answer that the check has reported gets the model's diagnosis, and any
 * other becomes a finding of the model's own.
 */
export function diagnose({ history, recorder, steps }: CaseScope): Judgement {
  const judgement = judgeHistory(history.operations);
  const asserted = steps.findings;
  for (const { call, requirement, applies, circumstances, kind, expected, actual } of judgement.breaches) {
    const answer = [...recorder.calls, ...recorder.refusedPages, ...recorder.pages].find(
      ({ operation }) => operation === call,
    );
    if (!answer) continue;
    const diagnosis: Finding["diagnosis"] = { requirement, kind, applies };
    const own = asserted.filter(
      (it) => steps.culpritOf(it) === answer.step && it.kind?.startsWith(`${answer.asked} →`),
    );
    for (const finding of own) Object.assign(finding, { diagnosis, circumstances });
    if (own.length > 0) continue;

    steps.report(
      [{ requirement, kind, message: answer.step.text(), expected, actual, diagnosis, circumstances, byModel: true }],
      answer.step,
    );
  }
  // The judges of the ledger know nothing of disruptions.
  const kinds = history.operations.map(({ kind }) => kind);
  const survival: RequirementId[] = [];
  if (kinds.includes("restart") || kinds.includes("recreate")) survival.push("durable.events");
  if (kinds.includes("crash")) survival.push("crash.events");
  if (kinds.includes("power loss")) survival.push("power.events");
  for (const finding of asserted)
    if (/^(ledger|page|stream)\./.test(finding.requirement)) finding.circumstances ??= survival;
  return judgement;
}
