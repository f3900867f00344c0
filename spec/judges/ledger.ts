import type { RequirementId } from "../requirements.ts";
import { elapsedOf, judgeEventFields, judgeLifeCycle, judgeProgress, judgeSequence, judgeWorkflow } from "./events.ts";
import { differingFields, type Fields, type Finding, finding, show } from "./finding.ts";
import { type CallExchange, endOf, isLast, runsOf } from "./history.ts";

/** Room for a coarse clock, such as one that counts whole seconds. */
const ELAPSED_SLACK_MS = 1_100;
const REACHED_PASS: unknown[] = ["ok", "integrity_failed", "source_unavailable"];

/** One workspace's whole ledger, with all the calls of its case, whichever workspace they were made in. */
export interface LedgerHistory {
  workspace: string;
  principals: Set<unknown>;
  events: Fields[];
  calls: CallExchange[];
}

const bytesOf = (run: Fields[], call?: CallExchange): number | undefined =>
  run[0]?.tool === "read_range" && REACHED_PASS.includes(endOf(run)) ? call?.byteLength : undefined;

/** The run of a transfer whose body did not come whole may still be going. */
export const isOver = ({ transferred }: CallExchange): boolean => !transferred || transferred.end === "whole";

function* judgeOutcome({ tool, outcome, transferred }: CallExchange, run: Fields[]): Iterable<Finding> {
  const end = endOf(run);
  if (end === undefined || outcome === "garbage" || transferred?.end === "left") return;
  if (transferred?.end === "cut off") {
    if (end === "ok")
      yield finding("transfer.outcome", "a transfer that was cut off is completed", "failed", "completed");
  } else if (end !== outcome) {
    const requirement = tool === "transfer" ? "transfer.outcome" : "ledger.outcome";
    yield finding(requirement, `the last event of ${tool} disagrees with its response`, outcome, show(end));
  }
}

/** The answered calls of a workspace whose last event is not among `events`. */
export function callsWithoutEnd({ workspace, events, calls }: LedgerHistory): CallExchange[] {
  const ended = new Set(events.filter(isLast).map(({ run_id }) => run_id));
  return calls.filter(
    (call) =>
      call.actor?.workspace === workspace && call.runId && !call.excused && isOver(call) && !ended.has(call.runId),
  );
}

export const ruleOfLastEvent = ({ tool }: CallExchange): RequirementId =>
  tool === "transfer" ? "transfer.ended-first" : "ledger.ended-first";

export const ruleOfRun = ({ tool }: CallExchange): RequirementId =>
  tool === "transfer" ? "transfer.run" : "ledger.every-call";

function* judgeAnsweredRun(call: CallExchange, run: Fields[], children: Fields[][]): Iterable<Finding> {
  const identity = { tool: call.tool, principal: call.actor?.principal, parent_run_id: null };
  for (const event of run) yield* differingFields(ruleOfRun(call), event, identity);
  for (const each of [run, ...children]) {
    yield* judgeLifeCycle(each, !isOver(call));
    yield* judgeProgress(each, bytesOf(each, call), (call.transferred?.status ?? 200) === 200);
  }
  yield* judgeOutcome(call, run);
  const tookMs = isOver(call) ? Math.ceil((call.transferred?.endedAt ?? call.answeredAt) - call.sentAt) : Infinity;
  if (elapsedOf(run) > tookMs + ELAPSED_SLACK_MS) {
    yield finding(
      "ledger.metrics",
      "elapsed_wall_ms is longer than the whole call",
      `at most ${tookMs}`,
      String(elapsedOf(run)),
    );
  }
  if (call.tool === "peek" && run.some(isLast)) yield* judgeWorkflow(run, children);
}

/** A run that no answer named is lawful only as that of a call that got none. */
function* judgeUnnamedRuns(runs: Fields[][], { workspace, principals, calls }: LedgerHistory): Iterable<Finding> {
  const unanswered = calls
    .filter(({ outcome, runId }) => outcome === "no answer" || outcome === "garbage" || (outcome === "ok" && !runId))
    .map(({ tool }) => tool);
  const mayHaveRemains = calls.some(({ excused, actor }) => excused && actor?.workspace === workspace);
  for (const run of runs) {
    const [first = {}] = run;
    const caller = calls.find(({ runId }) => runId === first.run_id)?.actor;
    const match = unanswered.indexOf(first.tool as CallExchange["tool"]);
    if (caller ? caller.workspace !== workspace : !principals.has(first.principal)) {
      yield finding("ledger.scope", "the ledger has another workspace's event", "only its own", show(first));
    } else if (mayHaveRemains) continue;
    else if (match < 0) {
      yield finding("ledger.only-calls", "the ledger has a run that no answer named", "no such run", show(first));
    } else {
      unanswered.splice(match, 1);
      yield* judgeLifeCycle(run, true);
      yield* judgeProgress(run, undefined, first.tool !== "transfer");
    }
  }
}

/** Reconciles a ledger with the calls that were made. */
export function* judgeLedger(history: LedgerHistory): Iterable<Finding> {
  const { workspace, events, calls } = history;
  for (const event of events) yield* judgeEventFields(event);
  yield* judgeSequence(events);

  const runs = runsOf(events);
  const childrenOf = new Map<unknown, Fields[][]>();
  for (const [id, run] of runs) {
    const parent = run[0]?.parent_run_id;
    if (parent === id || runs.get(parent)?.[0]?.tool !== "peek") continue;
    childrenOf.set(parent, [...(childrenOf.get(parent) ?? []), run]);
    if (run.some(({ parent_run_id }) => parent_run_id !== parent)) {
      yield finding(
        "peek.children",
        "a child's events disagree on its parent",
        show(parent),
        show(run.map((it) => it.parent_run_id)),
      );
    }
  }
  const unnamed = new Map(runs);
  for (const child of [...childrenOf.values()].flat()) unnamed.delete(child[0]?.run_id);

  for (const call of calls) {
    if (!call.runId || (call.actor && call.actor.workspace !== workspace)) continue;
    const run = runs.get(call.runId);
    unnamed.delete(call.runId);
    // A token that was never issued names no workspace, so its run may be anywhere.
    if (!call.actor || call.excused) continue;
    if (run) yield* judgeAnsweredRun(call, run, childrenOf.get(call.runId) ?? []);
    else if (isOver(call))
      yield finding(
        ruleOfRun(call),
        `the ledger lacks a ${call.tool} that ${call.outcome === "ok" ? "succeeded" : "was refused"}`,
        `events of run ${call.runId}, which ended ${call.outcome}`,
        "none",
      );
  }
  yield* judgeUnnamedRuns([...unnamed.values()], history);
}
