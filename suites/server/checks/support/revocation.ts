import fc from "fast-check";
import type { ErrorCode } from "../../../../spec/protocol.ts";
import type { Lease } from "../../case/caller.ts";
import { GONE, WITHDRAWN } from "../../case/expect.ts";
import type { CaseScope } from "../../case/scope.ts";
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

/** All that can end a transfer. The last two are kept apart, since one takes a short ttl and the other `retention`. */
export type Ending = Revocation | "expiry" | "deletion";

export const endingsFor = ({ hasRetention }: CaseScope): Ending[] => [
  ...REVOCATION_KINDS,
  ...(hasRetention ? (["deletion"] as const) : []),
];

export async function end(lease: Lease, kind: Ending): Promise<ErrorCode[]> {
  if (kind === "deletion") return lease.caller.delete(lease.artifact).then(() => GONE);
  if (kind !== "expiry") return revoke(lease, kind);
  await lease.caller.context.waitUntil(lease.latestEnd, `a second after the ttl of ${lease.name}`);
  return ["scope_denied"];
}

/** Ends the lease, and returns the codes that a read on it may get from now on. */
export async function revoke(lease: Lease, kind: Revocation): Promise<ErrorCode[]> {
  await REVOCATIONS[kind].revoke(lease);
  lease.caller.context.steps.reach("revocation", kind);
  return REVOCATIONS[kind].codes;
}
