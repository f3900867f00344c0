import type { Artifact } from "../storage.ts";

// What retention asks of storage. An artifact's times are by the wall clock, in milliseconds, since they outlast any process.

export interface Kept extends Artifact {
  /** 0 for one that was retained before this was recorded. */
  retained_at_ms: number;
  /** Null for one that is kept until it is deleted. */
  expires_at_ms: number | null;
}

export interface Quota {
  max_bytes: number;
  used_bytes: number;
}

/** An artifact whose time is up. */
export interface Overdue {
  workspace: string;
  artifact_id: string;
  /** The latest end among its leases that are not closed, or 0. */
  leased_until_ms: number;
}

export interface RetentionRecords {
  /**
   * Takes the record away and notes that the bytes are to go, as one step with the workspace's changes of leases. It
   * does nothing if a lease that is not closed ends after `unlessLeasedAfterMs`. Resolves to the record that it took.
   */
  end(workspace: string, artifactId: string, unlessLeasedAfterMs: number): Promise<Kept | undefined>;
  hasEnded(workspace: string, artifactId: string): Promise<boolean>;
  overdue(nowMs: number): Promise<Overdue[]>;
  /** The artifacts that have ended, and whose bytes may still be there. */
  unerased(): Promise<string[]>;
  markErased(artifactId: string): Promise<void>;

  /** The oldest first, from after that one on. */
  list(workspace: string, limit: number, after?: Kept): Promise<Kept[]>;
  quota(workspace: string): Promise<Quota | undefined>;
  setQuota(workspace: string, maxBytes: number | null): Promise<void>;
}
