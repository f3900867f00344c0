import { EventEmitter } from "node:events";
import type { LedgerEvent } from "../../../spec/schemas/ledger.ts";
import { logError } from "../../core/log.ts";
import type { Kept, Quota } from "../../core/retention/records.ts";
import type {
  Abandoned,
  Caller,
  EventQuery,
  Facts,
  LeaseChange,
  Lookup,
  NewEvent,
  Records,
} from "../../core/storage.ts";
import { Database } from "./database.ts";
import { Incoming } from "./incoming.ts";
import { Presence } from "./presence.ts";
import { SQL, SqliteRetention } from "./retention.ts";
import { Tables } from "./tables.ts";

/** SQLite cannot tell one process of another's writes, so watchers look this often. */
const POLL_MS = 250;

/** The records in a state directory. Several processes on one machine may have it open at once. */
export class SqliteRecords implements Records {
  readonly database: Database;
  readonly tables: Tables;
  readonly retention: SqliteRetention;
  /** Emits a workspace's id when this process has added to its ledger. */
  readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly presence: Presence;
  private readonly incoming: Incoming;

  constructor(directory: string) {
    this.database = new Database(directory);
    this.retention = new SqliteRetention(this.database);
    this.presence = new Presence(this.database.directory);
    this.incoming = new Incoming(this.database.directory, this.presence.id);
    this.tables = new Tables(this.database, this.presence.id);
  }

  addToken(workspace: string, principal: string, tokenHash: string): Promise<void> {
    const sql = "INSERT INTO tokens (token_hash, workspace, principal) VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
    return this.database.commit(() => this.database.run(sql, tokenHash, workspace, principal));
  }

  async findToken(tokenHash: string): Promise<Caller | undefined> {
    return this.database.get("SELECT token_hash, workspace, principal FROM tokens WHERE token_hash = ?", tokenHash);
  }

  withdraw(workspace: string, principal: string): Promise<boolean> {
    const sql = "UPDATE tokens SET withdrawn = 1 WHERE workspace = ? AND principal = ? RETURNING 1";
    return this.database.commit(() => this.database.all(sql, workspace, principal).length > 0);
  }

  changePolicy(workspace: string): Promise<void> {
    const sql = "INSERT INTO policies VALUES (?, 1) ON CONFLICT DO UPDATE SET revision = revision + 1";
    return this.database.commit(() => this.database.run(sql, workspace));
  }

  async beginUpload(artifactId: string): Promise<void> {
    if (!this.presence.hasEntered) await this.database.commit(() => this.presence.enter());
    this.incoming.begin(artifactId);
  }

  async endUpload(artifactId: string): Promise<void> {
    this.incoming.end(artifactId);
  }

  async addArtifact(workspace: string, artifact: Kept, admit: (quota?: Quota) => void): Promise<void> {
    await this.database.commit(() => {
      admit(this.database.get(SQL.quota, workspace));
      this.tables.insertArtifact(workspace, artifact);
      this.database.run(SQL.useQuota, workspace, artifact.byte_length);
    });
    // A marker that stays does no harm, since its artifact is recorded.
    await this.endUpload(artifact.artifact_id).catch(logError);
  }

  async hasArtifact(artifactId: string): Promise<boolean> {
    return this.database.get("SELECT 1 FROM artifacts WHERE artifact_id = ?", artifactId) !== undefined;
  }

  async lookUp(lookup: Lookup): Promise<Facts> {
    return this.tables.facts(lookup);
  }

  changeLease<Change extends LeaseChange>(
    lookup: Lookup & { lease_id: string },
    events: NewEvent[],
    decide: (facts: Facts) => Change,
  ): Promise<Change> {
    const { workspace } = lookup.caller;
    return this.commitTo(workspace, () => {
      const change = decide(this.tables.facts(lookup));
      if (change.action === "insert") this.tables.insertLease(workspace, lookup.lease_id, change.lease);
      if (change.action === "close") this.tables.markClosed(workspace, lookup.lease_id);
      for (const event of events) this.tables.insertEvent(workspace, event);
      return change;
    });
  }

  append(workspace: string, events: NewEvent[]): Promise<void> {
    return this.commitTo(workspace, () => {
      for (const event of events) this.tables.insertEvent(workspace, event);
    });
  }

  finish(workspace: string, events: NewEvent[]): Promise<void> {
    return this.commitTo(workspace, () => {
      for (const event of events) if (this.tables.isUnfinished(event.run_id)) this.tables.insertEvent(workspace, event);
    });
  }

  async events(workspace: string, query: EventQuery, runId?: string): Promise<LedgerEvent[]> {
    return this.tables.events(workspace, query, runId);
  }

  watch(workspace: string, wake: () => void): () => void {
    const poll = setInterval(wake, POLL_MS).unref();
    this.changes.on(workspace, wake);
    return () => {
      clearInterval(poll);
      this.changes.off(workspace, wake);
    };
  }

  abandoned(): Promise<Abandoned> {
    return this.database.commit(() => {
      const living = this.presence.enter();
      return { runs: this.tables.abandonedRuns(living), uploads: this.incoming.abandoned(living) };
    });
  }

  /** Whether another process serves or retains here. Only inside a transaction. */
  isShared(): boolean {
    return this.presence.enter().length > 1;
  }

  async close(): Promise<void> {
    this.database.close();
    this.presence.leave();
  }

  private async commitTo<Value>(workspace: string, work: () => Value): Promise<Value> {
    const value = await this.database.commit(work);
    this.changes.emit(workspace);
    return value;
  }
}
