import type { Fields } from "../../../spec/judges/finding.ts";
import type { Actor, Outcome } from "../../../spec/judges/history.ts";
import type { RunTool } from "../../../spec/protocol.ts";
import type { Handle } from "../../../spec/schemas/calls.ts";

// A history is plain data: all that was done to a target, with the harness's own times.

export interface Span {
  sentAt: number;
  /** Whatever effect it had, it had by then. Infinity where it was cut off. */
  endedAt: number;
  /** It may have had no effect. */
  unsure?: boolean;
}

/** A principal with one of its tokens, which is told from its others by when it was asked for. */
export interface Grantee extends Actor {
  grantedAt: number;
}

export type Disruption = "recreate" | "restart" | "crash";

/** What the harness does beside the protocol. */
export type SetUp =
  | ({ kind: "grant" } & Actor)
  | ({ kind: "withdrawal" } & Actor)
  | { kind: "policy change"; workspace: string }
  | ({ kind: "retain"; workspace: string; artifact_id?: string; keepSeconds?: number } & Omit<Handle, "artifact_id">)
  | ({ kind: "deletion"; workspace: string } & Handle)
  | ({ kind: "damage"; how: "changed" | "resized" | "missing" | "replaced"; at?: number } & Handle)
  | ({ kind: "repair" } & Handle)
  | { kind: Disruption | "power loss" }
  | { kind: "burst" | "storage fault" };

export interface Call extends Span {
  kind: "call";
  tool: RunTool | "page";
  /** None for a token that was never issued. */
  caller?: Grantee;
  input: Fields;
  /** It breaks a rule of input, or its body was spelled by hand. The checks of input judge its refusal. */
  irregular?: boolean;
  outcome: Outcome;
  /** Of its result, what a later call can depend on. */
  result?: { lease_id?: unknown; expires_at_epoch?: unknown; run_id?: unknown };
  /** A transfer ends with its head. This one had no content, and so needed no pass. */
  bodiless?: boolean;
  /** When the server cut a transfer's body off, where no stall of its reader explains that. */
  cutOffAt?: number;
  /** It went to a second process. */
  toReplica?: boolean;
  /** Its pass was seen to be under way at `begunBy`, and not to have ended at `outlasted`. */
  pass?: { begunBy?: number; outlasted: number };
}

export type Operation = Call | (SetUp & Span);

export type OperationOf<Kind extends Operation["kind"]> = Operation & { kind: Kind };
