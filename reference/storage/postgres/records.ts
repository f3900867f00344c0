import type { LedgerEvent } from "../../../spec/schemas/ledger.ts";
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
import { artifactRow } from "../retention-sql.ts";
import {
  type EventRow,
  eventOfRow,
  eventsQuery,
  type FactsRow,
  factsOf,
  factsParameters,
  factsQuery,
} from "../rows.ts";
import { PostgresDatabase, type Query } from "./database.ts";
import { PostgresPresence } from "./presence.ts";
import { PostgresRetention, SQL } from "./retention.ts";
import { PostgresWriter } from "./writer.ts";

const FACTS = factsQuery("$");
/** No process has this id, so an upload that is given to it stays abandoned until it is cleared away. */
const NOBODY = 0;

const lookUpWith = async (query: Query, lookup: Lookup): Promise<Facts> =>
  factsOf((await query<FactsRow>(FACTS, ...factsParameters(lookup)))[0] as FactsRow);

/** The records in one schema of a PostgreSQL database. Processes on any number of machines may share it. */
export class PostgresRecords implements Records {
  readonly retention: PostgresRetention;
  private readonly query: Query;
  private readonly writer: PostgresWriter;

  private constructor(
    readonly database: PostgresDatabase,
    private readonly presence: PostgresPresence,
  ) {
    this.query = database.query;
    this.writer = new PostgresWriter(database, presence.id);
    this.retention = new PostgresRetention(this.query, this.writer);
  }

  static async connect(url: string, schema: string): Promise<PostgresRecords> {
    const database = new PostgresDatabase(url, schema);
    const records = new PostgresRecords(database, new PostgresPresence(database));
    try {
      await database.prepare();
      await records.presence.enter();
      return records;
    } catch (error) {
      await records.close();
      throw error;
    }
  }

  async addToken(workspace: string, principal: string, tokenHash: string): Promise<void> {
    await this.query("INSERT INTO tokens VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", tokenHash, workspace, principal);
  }

  async findToken(tokenHash: string): Promise<Caller | undefined> {
    return (
      await this.query<Caller>("SELECT token_hash, workspace, principal FROM tokens WHERE token_hash = $1", tokenHash)
    )[0];
  }

  withdraw(workspace: string, principal: string): Promise<boolean> {
    const sql = "UPDATE tokens SET withdrawn = 1 WHERE workspace = $1 AND principal = $2 RETURNING 1";
    return this.writer.write(workspace, { work: async (query) => (await query(sql, workspace, principal)).length > 0 });
  }

  async changePolicy(workspace: string): Promise<void> {
    const sql =
      "INSERT INTO policies VALUES ($1, 1) ON CONFLICT (workspace) DO UPDATE SET revision = policies.revision + 1";
    await this.writer.write(workspace, { work: (query) => query(sql, workspace) });
  }

  async beginUpload(artifactId: string): Promise<void> {
    await this.query("INSERT INTO uploads VALUES ($1, $2)", artifactId, this.presence.id);
  }

  async endUpload(artifactId: string): Promise<void> {
    await this.query("DELETE FROM uploads WHERE artifact_id = $1", artifactId);
  }

  async addArtifact(workspace: string, artifact: Kept, admit: (quota?: Quota) => void): Promise<void> {
    const sql = `WITH mine AS (DELETE FROM uploads WHERE artifact_id = $1 AND process = $8 RETURNING 1)
      INSERT INTO artifacts SELECT $1, $2, $3, $4, $5, $6, $7 FROM mine RETURNING 1`;
    const work = async (query: Query): Promise<boolean> => {
      const [quota] = await query<Quota>(SQL.quota, workspace);
      admit(quota);
      const isAdded = (await query(sql, ...artifactRow(workspace, artifact), this.presence.id)).length > 0;
      if (isAdded && quota) await query(SQL.useQuota, workspace, artifact.byte_length);
      return isAdded;
    };
    if (!(await this.writer.write(workspace, { work })))
      throw new Error("Another process took this one for dead, and has removed its upload.");
  }

  async hasArtifact(artifactId: string): Promise<boolean> {
    return (await this.query("SELECT 1 FROM artifacts WHERE artifact_id = $1", artifactId)).length > 0;
  }

  lookUp(lookup: Lookup): Promise<Facts> {
    return lookUpWith(this.query, lookup);
  }

  changeLease<Change extends LeaseChange>(
    lookup: Lookup & { lease_id: string },
    events: NewEvent[],
    decide: (facts: Facts) => Change,
  ): Promise<Change> {
    const key = [lookup.caller.workspace, lookup.lease_id] as const;
    const work = async (query: Query): Promise<Change> => {
      const change = decide(await lookUpWith(query, lookup));
      const { owner, artifact_id, revision, ttl_seconds, ends_at_ms } = change.lease;
      const insert = "INSERT INTO leases VALUES ($1, $2, $3, $4, $5, $6, $7)";
      const close = "UPDATE leases SET closed = 1 WHERE workspace = $1 AND lease_id = $2";
      if (change.action === "insert")
        await query(insert, ...key, owner, artifact_id, revision, ttl_seconds, ends_at_ms);
      if (change.action === "close") await query(close, ...key);
      return change;
    };
    return this.writer.write(key[0], { events, work });
  }

  append(workspace: string, events: NewEvent[]): Promise<void> {
    return this.writer.write(workspace, { events });
  }

  finish(workspace: string, events: NewEvent[]): Promise<void> {
    return this.writer.write(workspace, { events, skipsEnded: true });
  }

  async events(workspace: string, query: EventQuery, runId?: string): Promise<LedgerEvent[]> {
    return (await this.query<EventRow>(...eventsQuery("$", workspace, query, runId))).map(eventOfRow);
  }

  watch(workspace: string, wake: () => void): () => void {
    this.presence.changes.on(workspace, wake);
    return () => this.presence.changes.off(workspace, wake);
  }

  async abandoned(): Promise<Abandoned> {
    const dead = await this.presence.dead();
    if (dead.length === 0) return { runs: [], uploads: [] };
    const runs = await this.query<{ workspace: string; body: string }>(
      `SELECT workspace, body FROM unfinished_runs u,
       LATERAL (SELECT * FROM events e WHERE e.run_id = u.run_id ORDER BY workspace, cursor LIMIT 1) AS started
       WHERE process = ANY($1) ORDER BY cursor DESC`,
      dead,
    );
    const claim = `UPDATE uploads SET process = ${NOBODY} WHERE process = ANY($1) RETURNING artifact_id`;
    return {
      runs: runs.map(({ workspace, body }) => ({ workspace, started: JSON.parse(body) })),
      uploads: (await this.query<{ artifact_id: string }>(claim, dead)).map(({ artifact_id }) => artifact_id),
    };
  }

  onDeath(recover: () => Promise<void>): void {
    this.presence.onDeath = recover;
  }

  async close(): Promise<void> {
    await Promise.all([this.presence.leave(), this.database.close()]);
  }
}
