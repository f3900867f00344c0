import type { Finding } from "../../../spec/judges/finding.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { CaseScope } from "../case/scope.ts";
import { type Judgement, judgeHistory } from "../model/judge.ts";
import type { Operation } from "./operations.ts";

/** For findings about events and about artifacts: what is to blame if they show only after a restart, a kill or a loss of power. */
const SURVIVALS: [RegExp, RequirementId[]][] = [
  [/^(ledger|page|stream)\./, ["durable.events", "crash.events", "power.events"]],
  [/^(open\.result|read\.|peek\.result)/, ["durable.artifacts", "crash.state", "power.state"]],
];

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
  // The judges of results and of the ledger know nothing of disruptions.
  const outlasted = (at = Infinity): Operation["kind"][] =>
    history.operations.filter(({ sentAt }) => sentAt < at).map(({ kind }) => kind);
  for (const finding of asserted) {
    const [durable, crash, power] = SURVIVALS.find(([about]) => about.test(finding.requirement))?.[1] ?? [];
    const kinds = outlasted(steps.culpritOf(finding)?.answeredAt);
    const met = [
      (kinds.includes("restart") || kinds.includes("recreate")) && durable,
      kinds.includes("crash") && crash,
      kinds.includes("power loss") && power,
    ];
    if (durable) finding.circumstances ??= met.filter((it): it is RequirementId => Boolean(it));
  }
  return judgement;
}
