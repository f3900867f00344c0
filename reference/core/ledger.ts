import { randomUUID } from "node:crypto";
import type { ErrorCode, Tool } from "../../spec/protocol.ts";
import type { LedgerEvent, Metric, Page, PageQuery } from "../../spec/schemas/ledger.ts";
import type { Caller } from "./access.ts";
import type { Database } from "./database.ts";

export interface Run {
  workspace: string;
  run_id: string;
  parent_run_id: string | null;
  tool: Tool;
  principal: string;
}

type Metrics = Record<string, Metric>;
export type Stage =
  | { stage: "started" }
  | { stage: "updated"; progress: { completed: number; total: number } }
  | { stage: "completed"; metrics: Metrics }
  | { stage: "failed"; metrics: Metrics; error: { code: ErrorCode | "interrupted" } };

const RETRY_MS = 250;

/** A version 7 UUID. Ids in time order keep writes to the index of runs together, however large it grows. */
function timeOrderedUuid(): string {
  const time = Date.now().toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

/** Each workspace's events. A cursor is given out inside the commit, so none can appear below one already seen. */
export class Ledger {
  /** Last events that could not be written, in order, under the id of their outermost run. */
  private readonly unwritten = new Map<string, [Run, Stage][]>();
  private retry?: NodeJS.Timeout;

  constructor(
    readonly database: Database,
    readonly processId: string,
  ) {}

  newRun({ workspace, principal }: Caller, tool: Tool, parent?: Run): Run {
    return { workspace, run_id: timeOrderedUuid(), parent_run_id: parent?.run_id ?? null, tool, principal };
  }

  async record(run: Run, ...stages: Stage[]): Promise<void> {
    // A child goes on though its sibling cannot be ended yet, but a workflow must not end before its children.
    if (run.parent_run_id) this.tryUnwritten(run.parent_run_id);
    await this.database.commit(() => {
      this.appendUnwritten(run.run_id);
      for (const stage of stages) this.append(run, stage);
    });
    this.database.changes.emit(run.workspace);
  }

  /** Keeps trying to write a run's last event. If this process ends first, the next start interrupts the run. */
  endLater(run: Run, stage: Stage): void {
    const id = run.parent_run_id ?? run.run_id;
    this.unwritten.set(id, [...(this.unwritten.get(id) ?? []), [run, stage]]);
    this.retry ??= setInterval(() => this.retryUnwritten(), RETRY_MS).unref();
  }

  private retryUnwritten(): void {
    if (this.unwritten.size === 0 || !this.database.isOpen) {
      clearInterval(this.retry);
      this.retry = undefined;
      return;
    }
    for (const id of this.unwritten.keys()) this.tryUnwritten(id);
  }

  private tryUnwritten(id: string): void {
    const endings = this.unwritten.get(id);
    if (!endings) return;
    const forget = (): unknown => this.unwritten.get(id) === endings && this.unwritten.delete(id);
    // The first failure was logged.
    this.database.commit(() => this.appendUnwritten(id)).then(forget, () => {});
  }

  private appendUnwritten(id: string): void {
    for (const [run, stage] of this.unwritten.get(id) ?? []) {
      if (this.database.get("SELECT 1 FROM unfinished_runs WHERE run_id = ?", run.run_id)) this.append(run, stage);
    }
  }

  append({ workspace, ...run }: Run, stage: Stage): void {
    this.insert(workspace, { event_id: randomUUID(), ...run, recorded_at: new Date().toISOString(), ...stage });
    if (stage.stage === "started")
      this.database.run("INSERT INTO unfinished_runs VALUES (?, ?)", run.run_id, this.processId);
    else if (stage.stage !== "updated") this.database.run("DELETE FROM unfinished_runs WHERE run_id = ?", run.run_id);
  }

  insert(workspace: string, event: Omit<LedgerEvent, "cursor">): void {
    this.database.run(
      "INSERT INTO events VALUES (?, (SELECT coalesce(max(cursor), 0) + 1 FROM events WHERE workspace = ?), ?, ?)",
      workspace,
      workspace,
      event.run_id,
      JSON.stringify(event),
    );
  }

  events(workspace: string, { after, limit }: PageQuery, runId?: string): LedgerEvent[] {
    const ofRun = runId === undefined ? [] : [runId];
    const rows = this.database.all<{ cursor: number; body: string }>(
      `SELECT cursor, body FROM events WHERE ${runId === undefined ? "" : "run_id = ? AND"}
       workspace = ? AND cursor > ? ORDER BY cursor LIMIT ?`,
      ...ofRun,
      workspace,
      after,
      limit,
    );
    return rows.map(({ cursor, body }) => ({ cursor, ...JSON.parse(body) }));
  }

  page(workspace: string, { after, limit }: PageQuery, runId?: string): Page {
    const found = this.events(workspace, { after, limit: limit + 1 }, runId);
    const items = found.slice(0, limit);
    return { items, has_more: found.length > limit, next_cursor: items.at(-1)?.cursor ?? after };
  }

  /** Ends the runs of dead processes, latest first so that a workflow ends after its children. Only inside a commit. */
  interruptAbandoned(living: string[]): void {
    const abandoned = this.database.all<{ workspace: string; body: string }>(
      `SELECT workspace, body FROM unfinished_runs CROSS JOIN events USING (run_id)
       WHERE process NOT IN (SELECT value FROM json_each(?)) AND body ->> 'stage' = 'started' ORDER BY cursor DESC`,
      JSON.stringify(living),
    );
    const metrics: Metrics = { elapsed_wall_ms: { value: null, provenance: "unavailable" } };
    for (const { workspace, body } of abandoned) {
      const { run_id, parent_run_id, tool, principal }: LedgerEvent = JSON.parse(body);
      const run = { workspace, run_id, parent_run_id, tool, principal };
      this.append(run, { stage: "failed", metrics, error: { code: "interrupted" } });
    }
  }
}
