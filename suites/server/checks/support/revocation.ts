import fc from "fast-check";
import type { ErrorCode } from "../../../../spec/protocol.ts";
import type { Lease } from "../../case/caller.ts";
import { WITHDRAWN } from "../../case/expect.ts";
import { namesOf } from "./shapes.ts";

/** The ways to end a lease at once, with the codes that a read then gets. */
const REVOCATIONS = {
  close: { codes: ["scope_denied"], revoke: (lease) => lease.mustClose() },
  withdrawal: { codes: WITHDRAWN, revoke: (lease) => lease.caller.withdraw() },
  "policy change": { codes: ["state_mismatch"], revoke: (lease) => lease.caller.changePolicy() },
} satisfies Record<string, { codes: ErrorCode[]; revoke(lease: Lease): Promise<void> }>;

export type Revocation = keyof typeof REVOCATIONS;
export const REVOCATION_KINDS = namesOf(REVOCATIONS);
export const revocation = fc.constantFrom(...REVOCATION_KINDS);

/** Ends the lease, and returns the codes that a read on it may get from now on. */
export async function revoke(lease: Lease, kind: Revocation): Promise<ErrorCode[]> {
  await REVOCATIONS[kind].revoke(lease);
  lease.caller.context.steps.reach("revocation", kind);
  return REVOCATIONS[kind].codes;
}
