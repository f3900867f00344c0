import type { LedgerEvent } from "../../../spec/schemas/ledger.ts";
import type { Kept } from "../../core/retention/records.ts";
import type { Abandoned, EventQuery, Facts, Lease, Lookup, NewEvent } from "../../core/storage.ts";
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
import type { Database } from "./database.ts";

const FACTS = factsQuery("?");

/** The rows of artifacts, leases and events. The methods that write are for use inside a commit. */
export class Tables {
  constructor(
    readonly database: Database,
    readonly processId: string,
  ) {}

  facts(lookup: Lookup): Facts {
    return factsOf(this.database.get(FACTS, ...factsParameters(lookup)) as FactsRow);
  }

  insertArtifact(workspace: string, artifact: Kept): void {
    this.database.run("INSERT INTO artifacts VALUES (?, ?, ?, ?, ?, ?, ?)", ...artifactRow(workspace, artifact));
  }

  insertLease(workspace: string, leaseId: string, lease: Lease): void {
    const { owner, artifact_id, revision, ttl_seconds, ends_at_ms } = lease;
    const sql = "INSERT INTO leases VALUES (?, ?, ?, ?, ?, ?, ?, 0)";
    this.database.run(sql, workspace, leaseId, owner, artifact_id, revision, ttl_seconds, ends_at_ms);
  }

  markClosed(workspace: string, leaseId: string): void {
    this.database.run("UPDATE leases SET closed = 1 WHERE workspace = ? AND lease_id = ?", workspace, leaseId);
  }

  /** A cursor is given out inside the commit, so none can appear below one already seen. */
  insertEvent(workspace: string, event: NewEvent): void {
    const { run_id, stage } = event;
    this.database.run(
      "INSERT INTO events VALUES (?1, (SELECT coalesce(max(cursor), 0) + 1 FROM events WHERE workspace = ?1), ?2, ?3, ?4)",
      workspace,
      run_id,
      JSON.stringify(event),
      event.artifact_id ?? null,
    );
    if (stage === "started") this.database.run("INSERT INTO unfinished_runs VALUES (?, ?)", run_id, this.processId);
    else if (stage !== "updated") this.database.run("DELETE FROM unfinished_runs WHERE run_id = ?", run_id);
  }

  events(workspace: string, query: EventQuery, runId?: string): LedgerEvent[] {
    return this.database.all<EventRow>(...eventsQuery("?", workspace, query, runId)).map(eventOfRow);
  }

  isUnfinished(runId: string): boolean {
    return this.database.get("SELECT 1 FROM unfinished_runs WHERE run_id = ?", runId) !== undefined;
  }

  abandonedRuns(living: string[]): Abandoned["runs"] {
    const rows = this.database.all<{ workspace: string; body: string }>(
      `SELECT workspace, body FROM unfinished_runs CROSS JOIN events USING (run_id)
       WHERE process NOT IN (SELECT value FROM json_each(?)) AND body ->> 'stage' = 'started' ORDER BY cursor DESC`,
      JSON.stringify(living),
    );
    return rows.map(({ workspace, body }) => ({ workspace, started: JSON.parse(body) }));
  }
}
