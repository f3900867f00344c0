import { fieldsOf, finding } from "../../../spec/judges/finding.ts";
import type { Exchange } from "../../../spec/judges/history.ts";
import { showReply } from "../../../spec/judges/wire.ts";
import type { Step, StepLog } from "../../engine/step-log.ts";
import type { Target } from "../../targets/target.ts";
import type { Timeouts } from "../../targets/timeouts.ts";
import type { RetryingTransport } from "../case/retrying-transport.ts";
import type { RunSettings } from "../case/settings.ts";
import type { Answer, Sender } from "./answer.ts";
import type { History } from "./history.ts";
import type { LeakFinder } from "./leaks.ts";
import type { Call } from "./operations.ts";

/** The parts of a case that its exchanges are recorded in. */
export interface Recording {
  target: Target;
  settings: RunSettings;
  timeouts: Timeouts;
  /** The revision of MCP that the calls use. */
  revision?: string;
  transport: RetryingTransport;
  steps: StepLog;
  history: History;
  leaks: LeakFinder;
  hasLedger: boolean;
  defer(undo: () => unknown): void;
}

export function stepOf(
  caller: Sender,
  what: () => string,
  request: () => string,
  { reply, outcome, sentAt, answeredAt }: Exchange,
  silence?: string,
): Step {
  return {
    sentAt,
    answeredAt,
    caller: caller.name,
    text: () => `${caller.name}: ${what()} → ${outcome}`,
    exchange: () => ({
      request: `${caller.name}: ${request()}`,
      response: reply ? showReply(reply) : `no answer: ${silence}`,
    }),
  };
}

/** Adds an exchange to the history. */
export function noteCall(
  context: Recording,
  { actor, target }: Sender,
  exchange: Exchange,
  request: Pick<Call, "tool" | "input" | "irregular" | "bodiless">,
): Call {
  const { sentAt, answeredAt, outcome, data } = exchange;
  return context.history.note({
    kind: "call",
    ...request,
    caller: actor,
    sentAt,
    endedAt: outcome === "no answer" ? Infinity : answeredAt,
    // A refusal during a storage failure says no more than this one does.
    outcome: exchange.excused && outcome !== "no answer" ? "unavailable" : outcome,
    result: {
      lease_id: data.lease_id,
      expires_at_epoch: data.expires_at_epoch,
      run_id: fieldsOf(exchange.reply?.body).run_id,
    },
    toReplica: target !== context.target,
  });
}

/** What holds of every answer, whatever was asked: its run is a new one, and a failure gives nothing away. */
export function judgeAnyAnswer(
  { settings, target, steps, leaks }: Recording,
  { runId, reply, outcome, step }: Answer,
): void {
  if (runId && !settings.isNewRunId(runId, target))
    steps.report([finding("wire.run-id", "a run_id was given out twice", "a new id", runId)], step);
  if (!reply || outcome === "ok") return;
  const leak = leaks.bytesIn(JSON.stringify(reply.body ?? reply.text ?? "") + ((reply.isError && reply.text) || ""));
  if (leak) steps.report([finding("wire.no-bytes-on-failure", "a failure holds artifact bytes", "none", leak)], step);
}
