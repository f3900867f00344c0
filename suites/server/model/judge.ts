import type { Outcome } from "../../../spec/judges/history.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Call, Operation } from "../history/operations.ts";
import { rulesFor } from "./calls.ts";
import { circumstancesOf, type Judged } from "./circumstances.ts";
import { HistoryIndex, leaseIdOf } from "./history-index.ts";
import { type LeaseId, leaseIdIn } from "./leases.ts";

/** An answer that no order of the history's operations explains. */
export interface Breach {
  call: Call;
  requirement: RequirementId;
  /** The plainer rule that the requirement applies, if there is one. */
  applies?: RequirementId;
  /** Narrower requirements, which are to blame if the fault shows only in their circumstances. */
  circumstances: RequirementId[];
  kind: string;
  expected: string;
  actual: string;
}

export interface Judgement {
  breaches: Breach[];
  /** The requirements whose situation arose: an answer was held to them, and nothing else could have decided it. */
  tested: Set<RequirementId>;
  /** The sets of situations in which calls were judged, each with its names in one line. */
  situations: Set<string>;
}

/** Any call may get these, and the judges of the wire deal with them. */
const ALWAYS_LAWFUL: Outcome[] = ["unavailable", "no answer", "garbage"];

function breachOf({ index, call, rules, reason }: Judged, circumstances: RequirementId[]): Breach | undefined {
  const { tool, outcome, result } = call;
  const allowed: Outcome[] = [...(reason ? [] : ["ok" as const]), ...rules.reasons.flatMap(({ codes }) => codes)];
  if (!allowed.includes(outcome)) {
    const requirement = (outcome === "ok" ? undefined : reason?.miscoded) ?? reason?.breaks ?? rules.success;
    const expected = `${[...new Set(allowed)].join(" or ")}${reason ? ` (${reason.name})` : ""}`;
    return {
      call,
      requirement,
      applies: reason?.applies,
      // What is served in place of a refusal is no matter of codes.
      circumstances: circumstances.filter((it) => outcome !== "ok" || it !== reason?.miscoded),
      kind: `${tool} → ${outcome}`,
      expected,
      actual: outcome,
    };
  }
  if (
    tool === "peek" &&
    outcome === "ok" &&
    index
      .callsOnLeaseId(result?.lease_id)
      .some((it) => it.tool === "peek" && it.endedAt < call.endedAt && it.caller?.workspace === call.caller?.workspace)
  )
    return {
      call,
      requirement: "peek.lease",
      circumstances,
      kind: "two peeks used one lease id",
      expected: "a new id",
      actual: String(result?.lease_id),
    };
  const end = rules.lease?.open.result?.expires_at_epoch;

  if (tool !== "open_read" || outcome !== "ok" || !rules.lease || result?.expires_at_epoch === end) return undefined;
  return {
    call,
    requirement: "open.retry",
    circumstances,
    kind: "a retried open has another end",
    expected: `expires_at_epoch ${end}`,
    actual: String(result?.expires_at_epoch),
  };
}

/** A body may be cut off for whatever could have had a transfer refused that lasted until then. */
function breachOfCut({ index, call, id }: Judged, circumstances: RequirementId[]): Breach | undefined {
  const { cutOffAt: endedAt } = call;
  if (endedAt === undefined || rulesFor(index, { ...call, endedAt }, id)?.reasons.length !== 0) return undefined;
  if (index.disruptions.some((it) => it.kind !== "recreate" && it.sentAt < endedAt && it.endedAt > call.sentAt))
    return undefined;
  const kind = "a body is cut off for no reason";
  return {
    call,
    requirement: "transfer.bytes",
    circumstances,
    kind,
    expected: "the whole body",
    actual: "a broken connection",
  };
}

/**
 * Judges each answer of a history by all its other operations. A fact binds from when its operation was answered, and may
 * hold from when that was sent. So no order has to be searched for, and the cost is about linear.
 */
export function judgeHistory(history: readonly Operation[]): Judgement {
  const index = new HistoryIndex(history);
  const judgement: Judgement = { breaches: [], tested: new Set(), situations: new Set() };
  const ids = new Map<string, LeaseId>();
  const idOf = (call: Call): LeaseId | undefined => {
    if (!call.caller || call.tool === "peek" || call.tool === "page") return undefined;
    const key = `${call.caller.workspace}/${leaseIdOf(call)}`;
    if (!ids.has(key)) ids.set(key, leaseIdIn(index, call.caller.workspace, leaseIdOf(call)));
    return ids.get(key);
  };

  for (const call of index.calls) {
    if (call.irregular || ALWAYS_LAWFUL.includes(call.outcome)) continue;
    const id = idOf(call);
    const rules = rulesFor(index, call, id);
    if (!rules) continue;
    const binding = rules.reasons.filter(({ breaks }) => breaks);
    const judged = { index, call, rules, id, reason: binding[0] };
    const circumstances = circumstancesOf(judged);
    const narrower = circumstances.flatMap(([, requirement]) => requirement ?? []);
    const names = [...rules.reasons.map(({ name }) => name), ...circumstances.map(([name]) => name)];
    if (names.length > 0) judgement.situations.add([call.tool, ...new Set(names)].join("\n"));

    if (binding.length === 0)
      for (const { also = [] } of rules.reasons) for (const it of also) judgement.tested.add(it);
    if (binding.length === 1 || rules.reasons.length === 0)
      for (const it of [binding[0]?.breaks ?? rules.success, ...narrower]) judgement.tested.add(it);

    const breach = breachOf(judged, narrower) ?? breachOfCut(judged, narrower);
    if (!breach) continue;
    judgement.breaches.push(breach);
    // What such an open or close did is anyone's guess, and later answers would only repeat the fault.
    if (id && (call.tool === "open_read" || call.tool === "close_read"))
      id.knownUntil = Math.min(id.knownUntil, call.endedAt);
  }
  return judgement;
}
