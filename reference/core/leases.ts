import type { Input } from "../../spec/schemas/calls.ts";
import type { Access, Caller } from "./access.ts";
import type { Artifact, Artifacts } from "./artifacts.ts";
import type { Database } from "./database.ts";
import { Refusal } from "./refusal.ts";

export interface Lease {
  owner: string;
  artifact_id: string;
  revision: number;
  ttl_seconds: number;
  ends_at_ms: number;
  closed: number;
}

/** Opens, admits and closes leases. Every decision is made from the stored state and the time of that moment. */
export class Leases {
  constructor(
    readonly database: Database,
    readonly access: Access,
    readonly artifacts: Artifacts,
  ) {}

  open(caller: Caller, input: Input<"open_read">): Promise<{ lease: Lease; artifact: Artifact }> {
    return this.database.commit(() => {
      const revision = this.access.admit(caller);
      const artifact = this.artifacts.find(caller.workspace, input.artifact_id);
      this.artifacts.checkPins(artifact, input);
      const taken = this.find(caller.workspace, input.lease_id);
      const lease = taken ? this.reopen(caller, taken, input, revision) : this.create(caller, input, revision);
      return { lease, artifact };
    });
  }

  close(caller: Caller, input: Input<"close_read">): Promise<void> {
    return this.database.commit(() => {
      this.access.admit(caller);
      this.pinned(caller, this.owned(caller, input.lease_id), input.artifact_sha256);
      this.markClosed(caller.workspace, input.lease_id);
    });
  }

  /** The caller's lease, if it may read on it now. */
  admit(caller: Caller, leaseId: string): Lease {
    const revision = this.access.admit(caller);
    const lease = this.owned(caller, leaseId);
    this.checkLive(lease, revision);
    return lease;
  }

  /** The lease's artifact, if it has this hash. */
  pinned(caller: Caller, lease: Lease, sha256: string): Artifact {
    const artifact = this.artifacts.find(caller.workspace, lease.artifact_id);
    this.artifacts.checkPins(artifact, { artifact_sha256: sha256 });
    return artifact;
  }

  /** Another's lease is refused in the same words as one that does not exist. */
  owned(caller: Caller, leaseId: string): Lease {
    const lease = this.find(caller.workspace, leaseId);
    if (lease?.owner !== caller.principal) throw new Refusal("scope_denied", "You have no such lease.");
    return lease;
  }

  checkLive(lease: Lease, revision: number): void {
    if (lease.closed) throw new Refusal("scope_denied", "The lease is closed.");
    if (Date.now() > lease.ends_at_ms) throw new Refusal("scope_denied", "The lease has expired.");
    if (lease.revision !== revision) throw new Refusal("state_mismatch", "The policy has changed. Open a new lease.");
  }

  reopen(caller: Caller, lease: Lease, input: Input<"open_read">, revision: number): Lease {
    if (lease.owner !== caller.principal) throw new Refusal("scope_denied", "That lease id is taken.");
    if (lease.artifact_id !== input.artifact_id || lease.ttl_seconds !== input.ttl_seconds) {
      throw new Refusal("state_mismatch", "That lease id was opened with other parameters.");
    }
    this.checkLive(lease, revision);
    return lease;
  }

  create(caller: Caller, { lease_id, artifact_id, ttl_seconds }: Input<"open_read">, revision: number): Lease {
    const ends_at_ms = Date.now() + ttl_seconds * 1000;
    const lease = { owner: caller.principal, artifact_id, revision, ttl_seconds, ends_at_ms, closed: 0 };
    this.insert(caller.workspace, lease_id, lease);
    return lease;
  }

  find(workspace: string, leaseId: string): Lease | undefined {
    return this.database.get<Lease>(
      `SELECT owner, artifact_id, revision, ttl_seconds, ends_at_ms, closed FROM leases
       WHERE workspace = ? AND lease_id = ?`,
      workspace,
      leaseId,
    );
  }

  insert(workspace: string, leaseId: string, { owner, artifact_id, revision, ttl_seconds, ends_at_ms }: Lease): void {
    const sql = "INSERT INTO leases VALUES (?, ?, ?, ?, ?, ?, ?, 0)";
    this.database.run(sql, workspace, leaseId, owner, artifact_id, revision, ttl_seconds, ends_at_ms);
  }

  markClosed(workspace: string, leaseId: string): void {
    this.database.run("UPDATE leases SET closed = 1 WHERE workspace = ? AND lease_id = ?", workspace, leaseId);
  }
}
