import type { RequirementId } from "../../../spec/requirements.ts";
import { Caller, type Lease } from "../../server/case/caller.ts";
import { CaseScope } from "../../server/case/scope.ts";
import type { Answer } from "../../server/history/answer.ts";
import type { Operation } from "../../server/history/operations.ts";
import { judgeHistory } from "../../server/model/judge.ts";
import { type Sample, TargetFault } from "../bench/sample.ts";

export interface Round {
  calls: Answer[];
  /** The requirements that the model held an answer to. */
  tested: Set<RequirementId>;
}

/**
 * Lends `work` a new lease, not yet open, and judges its calls together with the sample's set-up and `disruptions`.
 * No other round knows that lease, so the history can be dropped afterwards.
 */
export async function judgedRound(
  { owner, artifact }: Sample,
  work: (lease: Lease) => Promise<unknown>,
  disruptions: readonly Operation[] = [],
): Promise<Round> {
  const { context, name, workspace, principal, token, target, actor } = owner;
  const scope = new CaseScope(target, context.settings, context.signal, 1);
  const { history, recorder, steps, transport } = scope;
  await work(new Caller(scope, name, workspace, principal, token, target, actor).lease(artifact)).catch((error) => {
    if (!transport.trouble) throw error;
  });
  if (transport.trouble) throw new TargetFault(transport.trouble.what);

  const { breaches, tested } = judgeHistory([...context.history.operations, ...disruptions, ...history.operations]);
  for (const { requirement, kind, expected } of breaches)
    throw new TargetFault(`${requirement}: ${kind}. Expected ${expected}.`);
  for (const { requirement, message, expected, actual } of steps.findings)
    throw new TargetFault(`${requirement}: ${message}. Expected ${expected}, got ${actual}.`);
  return { calls: recorder.calls, tested };
}
