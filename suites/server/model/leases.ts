import type { Call, Grantee } from "../history/operations.ts";
import { wasRenewed } from "./access.ts";
import { artifactOf, type Retained } from "./artifacts.ts";
import type { HistoryIndex } from "./history-index.ts";
import { earliestEnd, latestEnd } from "./lease-end.ts";
import { may, type Reason, reasonsOf, WITHDRAWN } from "./reasons.ts";
import { mayHaveEnded } from "./retention.ts";

/** A lease that an open was answered with. It was created at some moment from `from` to `by`. */
export interface Lease {
  open: Call;
  owner: Grantee;
  artifact: Retained;
  ttlSeconds: number;
  from: number;
  by: number;
  /** The closes that may have ended it. */
  closes: Call[];
}

/** What the history tells of one lease id in one workspace. */
export interface LeaseId {
  calls: Call[];
  /** Its opens and closes, and the calls of strangers. */
  others: Call[];
  /** When the same id was first opened in another workspace. */
  firstElsewhere?: number;
  lease?: Lease;
  /** Opens that may have taken the id, although none of them was answered with a lease. */
  attempts: Call[];
  /** After this the history no longer shows what the id stands for. */
  knownUntil: number;
}

const hasNoKnownEffect = ({ outcome }: Call): boolean => ["no answer", "unavailable", "garbage"].includes(outcome);

/** An open can be refused for what happened after it made its lease, so only its own faults rule that out. */
function mayHaveOpened(index: HistoryIndex, open: Call): boolean {
  const { caller, input, outcome } = open;
  if (outcome === "invalid_input" || artifactOf(index, open)?.artifact_sha256 !== input.artifact_sha256) return false;
  return outcome !== "state_mismatch" || index.policyChangesIn(caller?.workspace).length > 0;
}

export const isSameOpen = (a: Call, b: Call): boolean =>
  a.caller?.principal === b.caller?.principal &&
  a.input.artifact_id === b.input.artifact_id &&
  a.input.ttl_seconds === b.input.ttl_seconds;

export function leaseIdIn(index: HistoryIndex, workspace: string, id: unknown): LeaseId {
  const calls = index.callsOnLeaseId(id).filter(({ caller }) => caller?.workspace === workspace);
  const attempts = calls.filter((it) => it.tool === "open_read" && mayHaveOpened(index, it));
  const [open] = attempts.filter(({ outcome }) => outcome === "ok").sort((a, b) => a.endedAt - b.endedAt);
  const artifact = open && artifactOf(index, open);
  // The model knows nothing of a peek's own lease, nor of what a call does that had to be refused.
  const unknown = calls.filter(
    (it) => it.tool === "peek" || (it.irregular && (it.outcome === "ok" || hasNoKnownEffect(it))),
  );
  const others = calls.filter(
    ({ tool, caller }) => tool !== "read_range" || caller?.principal !== open?.caller?.principal,
  );
  const firstElsewhere = index
    .callsOnLeaseId(id)
    .find(
      ({ tool, caller, outcome }) => tool === "open_read" && outcome === "ok" && caller?.workspace !== workspace,
    )?.sentAt;
  const seen = { calls, others, firstElsewhere, attempts };
  if (!open?.caller || !artifact) return { ...seen, knownUntil: Math.min(...unknown.map(({ sentAt }) => sentAt)) };

  const { caller: owner } = open;
  const from = Math.min(...attempts.filter((it) => isSameOpen(it, open)).map(({ sentAt }) => sentAt));
  // A renewal may have made the server forget the lease, and then its id is free again.
  unknown.push(
    ...attempts.filter((it) => it !== open && it.outcome !== "scope_denied" && wasRenewed(index, owner, from, it)),
  );
  const closes = calls.filter(
    (it) =>
      it.tool === "close_read" &&
      it.caller?.principal === owner.principal &&
      (it.outcome === "ok" || hasNoKnownEffect(it)) &&
      (it.input.artifact_sha256 === artifact.artifact_sha256 || mayHaveEnded(index, it, artifact)),
  );
  const lease = { open, owner, artifact, ttlSeconds: Number(open.input.ttl_seconds), from, by: open.endedAt, closes };
  return { ...seen, lease, knownUntil: Math.min(...unknown.map(({ sentAt }) => sentAt)) };
}

/** A change of policy that came surely after the lease was made, or may have. */
export function policyReasons(
  index: HistoryIndex,
  call: Call,
  workspace: string,
  made: Pick<Lease, "from" | "by">,
): Reason[] {
  const changes = index.policyChangesIn(workspace);
  return reasonsOf(call, {
    name: "of an older policy",
    codes: ["state_mismatch"],
    breaks: "access.policy",
    recheck: "recheck.policy",
    sureBy: (time) => changes.find((it) => !it.unsure && it.sentAt > made.by && it.endedAt < time),
    possible: changes.some(({ sentAt, endedAt }) => endedAt > made.from && sentAt < call.endedAt),
  });
}

export const renewalReasons = (index: HistoryIndex, call: Call, { owner, from }: Lease): Reason[] =>
  may(wasRenewed(index, owner, from, call), "from before a renewal", ...WITHDRAWN, "state_mismatch");

/** The ways in which a lease may have ended by the time of a read, or of another open. */
export function endReasons(index: HistoryIndex, call: Call, lease: Lease): Reason[] {
  const { closes, from, by, ttlSeconds, owner, open } = lease;
  return [
    ...reasonsOf(call, {
      name: "closed",
      codes: ["scope_denied"],
      breaks: "close.ends-lease",
      recheck: "recheck.close",
      sureBy: (time) => closes.find(({ outcome, endedAt }) => outcome === "ok" && endedAt < time),
      possible: closes.some(({ sentAt }) => sentAt < call.endedAt),
    }),
    ...policyReasons(index, call, owner.workspace, lease),
    ...reasonsOf(call, {
      name: "expired",
      codes: ["scope_denied"],
      breaks: "lease.expires",
      recheck: "recheck.expiry",
      sureBy: (time) => (time > latestEnd(by, ttlSeconds) ? open : undefined),
      possible: call.endedAt > earliestEnd(from, ttlSeconds),
      // A read that succeeds at the very end shows that the lease has lasted.
    }).map((it): Reason => (it.breaks || call.outcome !== "ok" ? it : { ...it, also: ["lease.lasts"] })),
    ...renewalReasons(index, call, lease),
  ];
}
