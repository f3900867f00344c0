import type { Call, OperationOf, Span } from "../history/operations.ts";
import type { Retained } from "./artifacts.ts";
import type { HistoryIndex } from "./history-index.ts";
import { earliestEnd, latestEnd } from "./lease-end.ts";
import { GONE, may, type Reason, reasonsOf, surelyBefore } from "./reasons.ts";

const upSoonest = ({ sentAt, keepSeconds = Infinity }: Retained): number => earliestEnd(sentAt, keepSeconds);
const upLatest = ({ endedAt, keepSeconds = Infinity }: Retained): number => latestEnd(endedAt, keepSeconds);

const uploadsOfContents = (index: HistoryIndex, sha256: string): Retained[] =>
  index.storageOf(sha256).filter((it): it is Retained => it.kind === "retain");

/** A server may give equal contents one id, so an artifact may have several uploads, and one that was cut off may be its own. */
const uploadsOf = (index: HistoryIndex, artifact: Retained, before: number): Retained[] =>
  uploadsOfContents(index, artifact.artifact_sha256).filter(
    ({ workspace, artifact_id = artifact.artifact_id, sentAt }) =>
      workspace === artifact.workspace && artifact_id === artifact.artifact_id && sentAt < before,
  );

const deletionsOf = (index: HistoryIndex, artifact: Retained, before: number): OperationOf<"deletion">[] =>
  index
    .deletionsOf(artifact.artifact_sha256)
    .filter(
      ({ workspace, artifact_id, sentAt }) =>
        workspace === artifact.workspace && artifact_id === artifact.artifact_id && sentAt < before,
    );

/** `since` is when the call's lease may have been made. No upload brings back a lease from before a deletion for sure. */
export function deletionReasons(index: HistoryIndex, call: Call, artifact: Retained, since = call.sentAt): Reason[] {
  const deletions = deletionsOf(index, artifact, call.endedAt);
  if (deletions.length === 0) return [];
  const uploads = uploadsOf(index, artifact, call.endedAt);
  const isUndone = (deletion: Span): boolean =>
    uploads.some((it) => it.sentAt > deletion.endedAt && surelyBefore(it, since));
  return reasonsOf(call, {
    name: "deleted",
    codes: GONE,
    breaks: "retention.deleted",
    recheck: "retention.recheck",
    sureBy: (time) =>
      deletions.find((it) => surelyBefore(it, time) && uploads.every(({ endedAt }) => endedAt < it.sentAt)),
    possible: !deletions.every(isUndone),
  });
}

/** Whether no upload of it is sure to be within its time until the call has ended. */
export function timeMayBeUp(index: HistoryIndex, call: Call, artifact: Retained): boolean {
  const uploads = uploadsOf(index, artifact, call.endedAt);
  const deletions = deletionsOf(index, artifact, call.endedAt);
  const holds = (it: Retained): boolean =>
    upSoonest(it) > call.endedAt &&
    surelyBefore(it, call.sentAt) &&
    deletions.every(({ endedAt }) => endedAt < it.sentAt);
  return uploads.some((it) => upSoonest(it) < call.endedAt) && !uploads.some(holds);
}

export const timeIsUp = (index: HistoryIndex, call: Call, artifact: Retained): boolean =>
  uploadsOf(index, artifact, call.endedAt).every((it) => upLatest(it) < call.sentAt);

/** For an open or a peek. One that may be a retry takes no new lease. */
export function timeReasons(index: HistoryIndex, call: Call, artifact: Retained, mayBeRetry = false): Reason[] {
  if (!timeMayBeUp(index, call, artifact)) return [];
  return !mayBeRetry && timeIsUp(index, call, artifact)
    ? [{ name: "its time up", codes: GONE, breaks: "retention.time-up", since: artifact }]
    : may(true, "its time perhaps up", ...GONE);
}

export const mayHaveEnded = (index: HistoryIndex, call: Call, artifact: Retained): boolean =>
  deletionsOf(index, artifact, call.endedAt).length > 0 || timeMayBeUp(index, call, artifact);

/** Whether another artifact of equal contents has been deleted, or has had its time. */
export const equalOneEnded = (index: HistoryIndex, call: Call, artifact: Retained): boolean =>
  uploadsOfContents(index, artifact.artifact_sha256).some(
    (it) => it !== artifact && !it.unsure && it.sentAt < call.sentAt && mayHaveEnded(index, call, it),
  );

export const wasDeletedElsewhere = (index: HistoryIndex, call: Call, artifact: Retained): boolean =>
  index
    .deletionsOf(artifact.artifact_sha256)
    .some(
      (it) =>
        it.artifact_id === artifact.artifact_id && it.workspace !== artifact.workspace && it.endedAt < call.sentAt,
    );

/** The latest end of any lease that this open or peek may have made. */
function leaseEndOf(index: HistoryIndex, call: Call): number {
  const { tool, outcome, input, caller, sentAt, endedAt } = call;
  if (tool === "peek") return outcome === "ok" ? endedAt : Infinity;
  const close = index
    .callsOnLeaseId(input.lease_id)
    .find(
      (it) =>
        it.tool === "close_read" &&
        it.outcome === "ok" &&
        it.caller?.workspace === caller?.workspace &&
        it.endedAt > sentAt,
    );
  return Math.min(close?.endedAt ?? Infinity, latestEnd(endedAt, Number(input.ttl_seconds)));
}

function endOfUpload(index: HistoryIndex, upload: Retained): number {
  if (upload.unsure) return Infinity;
  const deletion = deletionsOf(index, upload, Infinity).find((it) => !it.unsure && it.sentAt > upload.endedAt);
  const leases = index
    .callsPinning(upload.artifact_sha256)
    .filter(({ tool, input }) => (tool === "open_read" || tool === "peek") && input.artifact_id === upload.artifact_id)
    .filter(({ outcome, sentAt }) => outcome === "ok" || sentAt < upLatest(upload));
  const expiry = Math.max(upLatest(upload), ...leases.map((it) => leaseEndOf(index, it)));
  return Math.min(deletion?.endedAt ?? Infinity, Number.isNaN(expiry) ? Infinity : expiry);
}

/** The time from which a server's 5 s to erase these contents count. It is Infinity while anything may need them. */
export function lastNeeded(index: HistoryIndex, sha256: string): number {
  const ends = uploadsOfContents(index, sha256).map((it) => endOfUpload(index, it));
  return Math.max(...ends, ...index.disruptions.map(({ endedAt }) => endedAt));
}
