import type { Call, Grantee, Span } from "../history/operations.ts";
import type { HistoryIndex } from "./history-index.ts";
import { may, type Reason, reasonsOf, surelyBefore, WITHDRAWN } from "./reasons.ts";

/** Whether the grant was issued again, perhaps after `since` and before the call ended. */
export const wasRenewed = (index: HistoryIndex, caller: Grantee, since: number, call: Span): boolean =>
  index
    .accessOf(caller)
    .some(
      ({ kind, sentAt, endedAt }, place) => kind === "grant" && place > 0 && endedAt > since && sentAt < call.endedAt,
    );

/** The reasons that lie in the caller's token and grant. */
export function accessReasons(index: HistoryIndex, call: Call, caller: Grantee): Reason[] {
  const access = index.accessOf(caller);
  if (access.length === 1) return [];
  const grants = access.filter(({ kind, sentAt }) => kind === "grant" && sentAt < call.endedAt);
  const withdrawals = access.filter(({ kind, sentAt }) => kind === "withdrawal" && sentAt < call.endedAt);
  const own = grants.findLast(({ sentAt }) => sentAt <= caller.grantedAt);
  const afterOwn = (other: Span): boolean => other !== own && other.endedAt > caller.grantedAt;
  return [
    ...reasonsOf(call, {
      name: "withdrawn",
      codes: WITHDRAWN,
      breaks: "access.withdrawn",
      recheck: "recheck.grant",
      sureBy: (time) =>
        withdrawals.find((it) => surelyBefore(it, time) && grants.every(({ endedAt }) => endedAt < it.sentAt)),
      possible: withdrawals.some(afterOwn),
    }),
    ...may(grants.some(afterOwn), "an older token", ...WITHDRAWN),
  ];
}

/** How a token has fared, for a stream that has used it until this time. A withdrawal counts only if no renewal followed. */
export function accessUpTo(
  index: HistoryIndex,
  caller: Grantee,
  time: number,
): { untouched: boolean; withdrawnBy?: number } {
  const reasons = accessReasons(
    index,
    { kind: "call", tool: "page", input: {}, outcome: "ok", sentAt: time, endedAt: time },
    caller,
  );
  return { untouched: reasons.length === 0, withdrawnBy: reasons.find(({ breaks }) => breaks)?.since?.endedAt };
}
