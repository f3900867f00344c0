import type { RequirementId } from "../../../spec/requirements.ts";
import type { Call, Span } from "../history/operations.ts";
import type { Rules } from "./calls.ts";
import type { HistoryIndex } from "./history-index.ts";
import { earliestEnd, latestEnd } from "./lease-end.ts";
import type { Lease, LeaseId } from "./leases.ts";
import type { Reason } from "./reasons.ts";
import { equalOneEnded, mayHaveEnded, timeIsUp, wasDeletedElsewhere } from "./retention.ts";

/** Something that came before a call and leaves its right answer as it is, with the requirement that says so. */
export type Circumstance = [name: string, requirement?: RequirementId];

export interface Judged {
  index: HistoryIndex;
  call: Call;
  rules: Rules;
  id?: LeaseId;
  /** The first reason that surely holds. With none, the call may be due to succeed. */
  reason?: Reason;
}

const NEAR_THE_END_MS = 10_000;

/** In the second half of a short lease. */
const isNearItsEnd = ({ sentAt }: Call, { from, ttlSeconds }: Lease): boolean =>
  earliestEnd(from, ttlSeconds) - sentAt < Math.min(ttlSeconds * 500, NEAR_THE_END_MS);

const when = (holds: unknown, name: string, requirement?: RequirementId): Circumstance[] =>
  holds ? [[name, requirement]] : [];

/** Whether what the answer rests on had to outlast a disruption, or to reach another process. */
function ofDistance({ index, call, rules: { lease, artifact }, reason }: Judged): Circumstance[] {
  const stored = reason?.since ?? lease?.open ?? artifact;
  const between = (span: Span): boolean =>
    span.sentAt > (stored?.endedAt ?? call.caller?.grantedAt ?? Infinity) && span.sentAt < call.endedAt;
  const kinds = new Set(index.disruptions.filter(between).map(({ kind }) => kind));
  const isRevocation = reason?.since !== undefined && reason.since !== lease?.open && !reason.name.startsWith("bytes");
  const isRetention =
    [reason?.breaks, reason?.applies].some((it) => it?.startsWith("retention.")) || (!reason && artifact?.keepSeconds);
  const plainly = isRevocation
    ? "durable.revocations"
    : lease || reason?.breaks === "scope.lease"
      ? "durable.leases"
      : "durable.artifacts";
  const [durable, crash, power]: RequirementId[] = isRetention
    ? Array(3).fill("retention.durable")
    : [plainly, "crash.state", "power.state"];
  return [
    ...when(kinds.has("recreate"), "after recreation", durable),
    ...when(kinds.has("restart"), "after a restart", durable),
    ...when(kinds.has("crash"), "after a kill", crash),
    ...when(kinds.has("power loss"), "after a loss of power", power),
    ...when(
      call.toReplica || reason?.since?.toReplica || lease?.open.toReplica,
      "with a replica",
      "replicas.one-target",
    ),
    ...when(index.all("burst").some(between), "after a burst"),
  ];
}

/** What happened around a call that is due to succeed, and must not have stood in its way. */
function ofNeighbours({ index, call, rules: { lease, artifact }, id }: Judged): Circumstance[] {
  const { caller, tool, input, endedAt } = call;
  if (!caller) return [];
  const earlier = (span: Span): boolean => span !== call && span.sentAt < endedAt;
  const sinceOpen = (span: Span): boolean => earlier(span) && span.endedAt > (lease?.from ?? call.sentAt);
  const own = lease && id ? id.others.filter(sinceOpen) : [];
  const isOwn = (it: Call): boolean => it.caller?.principal === caller.principal;
  const isClose = tool === "close_read";
  const hasDamage = (mine: boolean): boolean =>
    index.all("damage").some((it) => earlier(it) && (it.artifact_sha256 === artifact?.artifact_sha256) === mine);
  return [
    ...when(isClose && lease?.closes.some(earlier), "closed before", "close.idempotent"),
    ...when(isClose && lease && call.sentAt > latestEnd(lease.by, lease.ttlSeconds), "expired", "close.expired"),
    ...when(isClose && hasDamage(true), "damaged", "close.damaged"),
    ...when(!isClose && lease && isNearItsEnd(call, lease), "near its end", "lease.lasts"),
    ...when(
      own.some((it) => it.tool === "close_read" && isOwn(it) && it.outcome !== "ok"),
      "after a refused close",
      "close.refused",
    ),
    ...when(
      own.some((it) => !isOwn(it) && it.tool !== "open_read"),
      "after a stranger's call",
      "scope.lease",
    ),
    ...when(
      own.some((it) => !isOwn(it) && it.tool === "open_read"),
      "after a stranger's open",
      "scope.taken-id",
    ),
    ...when(
      own.some((it) => isOwn(it) && it.tool === "open_read" && it.outcome !== "ok"),
      "after a refused open",
      "open.reuse",
    ),
    ...when(
      id?.firstElsewhere !== undefined && id.firstElsewhere < endedAt,
      "its id in another workspace",
      "scope.lease-ids",
    ),
    ...when(
      index
        .accessOf(caller)
        .filter(({ kind }) => kind === "grant")
        .filter(earlier).length > 1,
      "renewed",
      "access.renewed",
    ),
    ...when(
      index.all("withdrawal").some((it) => earlier(it) && !index.accessOf(caller).includes(it)),
      "another was withdrawn",
      "access.withdrawn",
    ),
    ...when(index.all("policy change").some(earlier), "after a change of policy", "access.policy"),
    ...when(hasDamage(false), "another is damaged", "integrity.contained"),
    ...when(
      artifact && index.firstCloseOf(artifact.artifact_sha256) < endedAt && !lease?.closes.some(earlier),
      "another was closed",
      "close.alone",
    ),
    ...when(
      artifact &&
        index.storageOf(artifact.artifact_sha256).some((it) => it !== artifact && it.kind === "retain" && earlier(it)),
      "equal contents",
    ),
    ...when(
      Number(input.offset) < Number(artifact?.byte_length) &&
        Number(input.offset) + Number(input.length) > Number(artifact?.byte_length),
      "cut short",
      "read.length",
    ),
  ];
}

/** What came of a call's artifact, or of its equals, and must not have stood in the call's way. */
function ofRetention({ index, call, rules: { artifact, lease } }: Judged): Circumstance[] {
  if (!artifact) return [];
  if (call.tool === "close_read")
    return when(mayHaveEnded(index, call, artifact), "its artifact ended", "retention.close");
  const isUp = artifact.keepSeconds && timeIsUp(index, call, artifact);
  return [
    ...when(isUp && lease, "past its artifact's time", "retention.live-lease"),
    ...when(wasDeletedElsewhere(index, call, artifact), "deleted in another workspace", "retention.scope"),
    ...when(equalOneEnded(index, call, artifact), "equal contents ended", "retention.others"),
    ...when(artifact.keepSeconds && !isUp, "within its artifact's time", "retention.kept"),
  ];
}

/** The situations that a call was made in, beside its reasons to be refused. The most telling come first. */
export function circumstancesOf(judged: Judged): Circumstance[] {
  const { call, rules, reason, id } = judged;
  const { lease, artifact } = rules;
  const wasUsed =
    reason?.breaks === "lease.expires" && id?.calls.some((it) => it !== lease?.open && it.endedAt < call.sentAt);
  return [
    ...ofDistance(judged),
    ...when(call.tool === "read_range" && call.input.offset === artifact?.byte_length, "at the end", "read.at-end"),
    ...when(wasUsed, "used before its end", "lease.never-extended"),
    ...(reason?.also ?? []).map((requirement): Circumstance => [requirement, requirement]),
    ...(reason ? [] : [...ofRetention(judged), ...ofNeighbours(judged)]),
  ];
}
