import { PEEK_TTL_SECONDS } from "../../../spec/limits.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Call, Grantee } from "../history/operations.ts";
import { accessReasons, wasRenewed } from "./access.ts";
import { arrivalReasons, artifactOf, damageReasons, offsetReasons, pinReasons, type Retained } from "./artifacts.ts";
import type { HistoryIndex } from "./history-index.ts";
import { earliestEnd } from "./lease-end.ts";
import { endReasons, isSameOpen, type Lease, type LeaseId, policyReasons, renewalReasons } from "./leases.ts";
import { GONE, may, must, type Reason, WITHDRAWN } from "./reasons.ts";
import { deletionReasons, mayHaveEnded, timeMayBeUp, timeReasons } from "./retention.ts";

/** What the spec says of one call. */
export interface Rules {
  reasons: Reason[];
  /** What a refusal breaks where no reason holds. */
  success: RequirementId;
  lease?: Lease;
  artifact?: Retained;
}

/** A stranger's refusal may not depend on whether the thing exists. */
const noRight = (exists: boolean, what: "lease" | "artifact"): Reason => ({
  name: exists ? `another's ${what}` : `an unknown ${what}`,
  codes: ["scope_denied"],
  breaks: `scope.${what}`,
  miscoded: exists ? "scope.no-oracle" : undefined,
  also: exists ? ["scope.no-oracle"] : [],
});

/** The same reasons, as a requirement about another call has them. */
const restated = (reasons: Reason[], breaks: RequirementId): Reason[] =>
  reasons.map((it) => (it.breaks ? { ...it, breaks, miscoded: undefined, applies: it.breaks, also: [] } : it));

const permitted = (reasons: Reason[]): Reason[] => reasons.map(({ name, codes }) => ({ name, codes }));

function ofTakenId(index: HistoryIndex, call: Call, { lease, attempts }: LeaseId): Reason[] {
  if (!lease || lease.from > call.endedAt) {
    // An open that was cut off may have left a lease, in any state.
    const earlier = attempts.some((it) => it !== call && it.sentAt < call.endedAt);
    return may(earlier, "perhaps taken", "scope_denied", "state_mismatch");
  }
  if (lease.owner.principal !== call.caller?.principal)
    return must(true, "another's lease id", "scope.taken-id", "scope_denied", "state_mismatch");
  return [
    ...restated(endReasons(index, call, lease), "open.no-revival"),
    ...must(!isSameOpen(call, lease.open), "other parameters", "open.reuse", "state_mismatch"),
  ];
}

function ofOpen(index: HistoryIndex, call: Call, { workspace }: Grantee, id: LeaseId): Rules {
  const artifact = artifactOf(index, call);
  const { lease } = id;
  const ofArtifact = artifact
    ? [
        ...arrivalReasons(call, artifact),
        ...pinReasons(call, artifact, "open.pins"),
        ...damageReasons(index, call, artifact),
        ...deletionReasons(index, call, artifact, Math.min(lease?.from ?? Infinity, call.sentAt)),
        ...timeReasons(
          index,
          call,
          artifact,
          id.attempts.some((it) => it !== call && it.sentAt < call.endedAt),
        ),
      ]
    : [noRight(index.retainsOf(call.input.artifact_id).length > 0, "artifact")];
  const isRetry = lease !== undefined && lease.open !== call && lease.from < call.endedAt;
  return {
    reasons: [
      ...ofArtifact,
      ...ofTakenId(index, call, id),
      // Its own lease may end before it is answered.
      ...(isRetry ? [] : permitted(policyReasons(index, call, workspace, { from: call.sentAt, by: call.endedAt }))),
      ...may(
        call.endedAt > earliestEnd(call.sentAt, Number(call.input.ttl_seconds)),
        "expired meanwhile",
        "scope_denied",
      ),
    ],
    success: isRetry ? "open.retry" : "open.result",
    lease: isRetry ? lease : undefined,
    artifact,
  };
}

/** Gives nothing where the history does not show whose the lease is. */
function ofReadOrClose(
  index: HistoryIndex,
  call: Call,
  caller: Grantee,
  { lease, attempts }: LeaseId,
): Rules | undefined {
  const success = call.tool === "close_read" ? "close.result" : "read.result";
  if (!lease && attempts.some((it) => it.caller?.principal === caller.principal && it.sentAt < call.endedAt))
    return undefined;
  if (lease?.owner.principal !== caller.principal || lease.from > call.endedAt) {
    const exists = index
      .callsOnLeaseId(call.input.lease_id)
      .some((it) => it.tool === "open_read" && it.outcome === "ok" && it.endedAt < call.sentAt);
    return { reasons: [noRight(exists, "lease")], success };
  }
  const { artifact } = lease;
  const unopened = may(lease.by > call.sentAt, "being opened", "scope_denied");
  if (call.tool === "close_read") {
    const stale = permitted(policyReasons(index, call, caller.workspace, lease));
    const pins = pinReasons(call, artifact, "close.refused");
    const reasons = [
      ...unopened,
      ...(mayHaveEnded(index, call, artifact) ? permitted(pins) : pins),
      ...stale,
      ...renewalReasons(index, call, lease),
    ];
    return { reasons, success, lease, artifact };
  }
  const reasons = [
    ...unopened,
    ...endReasons(index, call, lease),
    ...deletionReasons(index, call, artifact, lease.from),
    ...(call.tool === "transfer" ? [] : pinReasons(call, artifact, "read.pin")),
    ...offsetReasons(call, artifact),
    ...damageReasons(index, call, artifact),
  ];
  return { reasons, success, lease, artifact };
}

function ofPeek(index: HistoryIndex, call: Call, caller: Grantee): Rules {
  const artifact = artifactOf(index, call);
  if (!artifact)
    return {
      reasons: [noRight(index.retainsOf(call.input.artifact_id).length > 0, "artifact")],
      success: "peek.result",
    };
  const reasons = [
    ...arrivalReasons(call, artifact),
    ...pinReasons(call, artifact, "open.pins"),
    ...offsetReasons(call, artifact),
    ...damageReasons(index, call, artifact),
    ...deletionReasons(index, call, artifact),
    ...timeReasons(index, call, artifact),
    ...policyReasons(index, call, caller.workspace, { from: call.sentAt, by: call.pass?.begunBy ?? call.endedAt }),
    ...may(wasRenewed(index, caller, call.sentAt, call), "from before a renewal", ...WITHDRAWN, "state_mismatch"),
    ...may(call.endedAt > earliestEnd(call.sentAt, PEEK_TTL_SECONDS), "expired meanwhile", "scope_denied"),
  ];
  return { reasons, success: "peek.result", artifact };
}

function ofTransfer(rules: Rules): Rules {
  const ruleOf = ({ breaks, applies }: Reason): RequirementId =>
    applies ? "transfer.recheck" : breaks?.startsWith("integrity.") ? "transfer.verified" : "transfer.admission";
  const reasons = rules.reasons.flatMap((it) => (it.breaks ? restated([it], ruleOf(it)) : permitted([it])));
  return { ...rules, reasons, success: "transfer.bytes" };
}

/** All that the spec says of a regular call, given the rest of the history. Nothing, where that is not enough to judge it. */
export function rulesFor(index: HistoryIndex, call: Call, id: LeaseId | undefined): Rules | undefined {
  const { tool, caller } = call;
  if (!caller) {
    const reasons = must(true, "an unknown token", "access.token", "unauthenticated");
    if (tool === "transfer") return ofTransfer({ reasons, success: "access.token" });
    return { reasons: tool === "page" ? restated(reasons, "page.access") : reasons, success: "access.token" };
  }
  const access = accessReasons(index, call, caller);
  if (tool === "page") {
    const { runId } = call.input;
    const isRecorded = ({ caller: by, outcome, tool, endedAt }: Call): boolean =>
      by?.workspace === caller.workspace && outcome !== "unavailable" && tool !== "transfer" && endedAt < call.sentAt;
    const mayBeUnknown = runId !== undefined && !index.callsOfRun(runId).some(isRecorded);
    const reasons = [...restated(access, "page.access"), ...may(mayBeUnknown, "an unknown run", "scope_denied")];
    return { reasons, success: runId === undefined ? "ledger.scope" : "page.run" };
  }
  if (tool === "peek") {
    const rules = ofPeek(index, call, caller);
    return { ...rules, reasons: restated([...access, ...rules.reasons], "peek.admission") };
  }
  if (!id || call.endedAt > id.knownUntil) return undefined;
  const rules = tool === "open_read" ? ofOpen(index, call, caller, id) : ofReadOrClose(index, call, caller, id);
  if (!rules) return undefined;
  const reasons = [...access, ...rules.reasons];
  // Whatever ends the last lease of an artifact whose time is up may have ended the artifact.
  if (tool !== "close_read" && rules.artifact && reasons.length > 0 && timeMayBeUp(index, call, rules.artifact))
    reasons.push(...may(true, "its time perhaps up", ...GONE));
  return tool === "transfer" ? ofTransfer({ ...rules, reasons }) : { ...rules, reasons };
}
