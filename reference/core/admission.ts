import type { Input } from "../../spec/schemas/calls.ts";
import { leaseTime } from "./lease-clock.ts";
import { Refusal } from "./refusal.ts";
import { checkTime } from "./retention/rules.ts";
import type { Artifact, Caller, Facts, Lease, LeaseChange } from "./storage.ts";

// Who may do what. Every decision is made from the stored facts and the time of that moment.

export function checkGrant({ withdrawn }: Pick<Facts, "withdrawn">): void {
  if (withdrawn) throw new Refusal("scope_denied", "The grant has been withdrawn.");
}

export const noSuchArtifact = (): Refusal => new Refusal("scope_denied", "This workspace has no such artifact.");

export function admitToArtifact(facts: Facts): Artifact {
  checkGrant(facts);
  if (!facts.artifact) throw noSuchArtifact();
  return facts.artifact;
}

/** Another's lease is refused in the same words as one that does not exist. */
export function admitToLease(caller: Caller, facts: Facts): Lease {
  checkGrant(facts);
  if (facts.lease?.owner !== caller.principal) throw new Refusal("scope_denied", "You have no such lease.");
  return facts.lease;
}

export function checkPins(artifact: Artifact, pins: { artifact_sha256: string; byte_length?: number }): void {
  const { artifact_sha256, byte_length = artifact.byte_length } = pins;
  if (artifact_sha256 !== artifact.artifact_sha256 || byte_length !== artifact.byte_length) {
    throw new Refusal("state_mismatch", "The pinned hash or length differs from the artifact's record.");
  }
}

export function checkLive(lease: Lease, revision: number): void {
  if (lease.closed) throw new Refusal("scope_denied", "The lease is closed.");
  if (leaseTime() > lease.ends_at_ms) throw new Refusal("scope_denied", "The lease has expired.");
  if (lease.revision !== revision) throw new Refusal("state_mismatch", "The policy has changed. Open a new lease.");
}

export function decideOpen(
  caller: Caller,
  input: Input<"open_read">,
  facts: Facts,
): LeaseChange & { artifact: Artifact } {
  const artifact = admitToArtifact(facts);
  const { artifact_id, ttl_seconds } = input;
  const { lease: taken, revision } = facts;
  if (!taken) checkTime(facts);
  checkPins(artifact, input);
  if (!taken) {
    const ends_at_ms = leaseTime() + ttl_seconds * 1000;
    const lease = { owner: caller.principal, artifact_id, revision, ttl_seconds, ends_at_ms, closed: false };
    return { action: "insert", lease, artifact };
  }
  if (taken.owner !== caller.principal) throw new Refusal("scope_denied", "That lease id is taken.");
  if (taken.artifact_id !== artifact_id || taken.ttl_seconds !== ttl_seconds) {
    throw new Refusal("state_mismatch", "That lease id was opened with other parameters.");
  }
  checkLive(taken, revision);
  return { action: "keep", lease: taken, artifact };
}

/** The artifact that a read on a live lease of the caller's is for. A transfer has no pins. */
export function admitRead(caller: Caller, pins: { artifact_sha256: string } | undefined, facts: Facts): Artifact {
  const lease = admitToLease(caller, facts);
  const artifact = admitToArtifact(facts);
  checkLive(lease, facts.revision);
  if (pins) checkPins(artifact, pins);
  return artifact;
}

/** What a lease is on, if the caller has a right to know that. */
export const ownArtifactId = (caller: Caller, { withdrawn, lease }: Facts): string | undefined =>
  !withdrawn && lease?.owner === caller.principal ? lease.artifact_id : undefined;

export function decideClose(caller: Caller, input: Input<"close_read">, facts: Facts): LeaseChange {
  const lease = admitToLease(caller, facts);
  // An artifact that has ended leaves no hash to hold the pin to.
  if (facts.artifact) checkPins(facts.artifact, input);
  return { action: "close", lease };
}
