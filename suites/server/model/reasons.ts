import type { ErrorCode } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Call, Span } from "../history/operations.ts";

export const WITHDRAWN: ErrorCode[] = ["scope_denied", "unauthenticated"];
export const GONE: ErrorCode[] = ["scope_denied", "source_unavailable"];
export const DAMAGED: ErrorCode[] = ["integrity_failed", "source_unavailable"];

/** A reason to refuse a call. The model lists them all and picks none, as a server is free to. */
export interface Reason {
  /** The situation, such as "closed". */
  name: string;
  codes: ErrorCode[];
  /** What a success breaks. There is none where the reason may not hold, so that the server may also succeed. */
  breaks?: RequirementId;
  /** What another code breaks, where that is not the same. */
  miscoded?: RequirementId;
  /** The plainer rule that `breaks` applies, as `recheck.close` applies `close.ends-lease`. */
  applies?: RequirementId;
  /** Narrower requirements that the call puts to the test as well. */
  also?: RequirementId[];
  /** What brought the reason about. */
  since?: Span & Pick<Call, "toReplica">;
}

export const surelyBefore = (span: Span, time: number): boolean => !span.unsure && span.endedAt < time;

export const must = (applies: boolean, name: string, breaks: RequirementId, ...codes: ErrorCode[]): Reason[] =>
  applies ? [{ name, codes, breaks }] : [];

export const may = (applies: boolean, name: string, ...codes: ErrorCode[]): Reason[] =>
  applies ? [{ name, codes }] : [];

/** A way in which access ends, which a read decides once more after its pass. */
export interface Revocation {
  name: string;
  codes: ErrorCode[];
  breaks: RequirementId;
  recheck: RequirementId;
  /** What shows that it had taken effect by then. */
  sureBy(time: number): Reason["since"];
  possible: boolean;
}

export function reasonsOf(call: Call, { name, codes, breaks, recheck, sureBy, possible }: Revocation): Reason[] {
  const before = sureBy(call.sentAt);
  if (before) return [{ name, codes, breaks, since: before }];
  const during = call.pass && sureBy(call.pass.outlasted);
  if (during) return [{ name: `${name} during the pass`, codes, breaks: recheck, applies: breaks, since: during }];
  return may(possible, `${name} meanwhile`, ...codes);
}
