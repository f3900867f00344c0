import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { Refusal } from "../../core/refusal.ts";
import { InDoubt, type NewEvent } from "../../core/storage.ts";
import type { PostgresDatabase, Query } from "./database.ts";

const WRITES_PER_COMMIT = 256;
const DOUBT_MS = 15_000;
const RETRY_MS = 100;

/** The row stays locked until the commit, so a workspace's cursors become readable in the order that they are given out. */
const LOCK_HEAD = `
  INSERT INTO heads VALUES ($1, 0) ON CONFLICT (workspace) DO UPDATE SET cursor = heads.cursor RETURNING cursor`;
const APPEND = `
  WITH added AS (
    INSERT INTO events SELECT $1, $2::bigint + n, run_id, body, artifact_id
    FROM unnest($3::text[], $4::text[], $9::text[]) WITH ORDINALITY AS given (run_id, body, artifact_id, n)
  ),
  moved AS (UPDATE heads SET cursor = $2::bigint + cardinality($3::text[]) WHERE workspace = $1),
  begun AS (INSERT INTO unfinished_runs SELECT unnest($5::text[]), $6),
  ended AS (DELETE FROM unfinished_runs WHERE run_id = ANY($7))
  SELECT pg_notify($8, $1)`;

export interface Write<Value> {
  events?: NewEvent[];
  /** Leaves out the events of runs that are not under way, where otherwise they fail the write. */
  skipsEnded?: boolean;
  /** It may throw a Refusal before it writes. */
  work?(query: Query): Promise<Value>;
}

interface Waiting extends Write<unknown> {
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** Writes to a workspace, one transaction at a time in all processes. Writes that wait together share one. */
export class PostgresWriter {
  private readonly queues = new Map<string, Waiting[]>();

  constructor(
    private readonly database: PostgresDatabase,
    private readonly processId: number,
  ) {}

  write<Value>(workspace: string, write: Write<Value>): Promise<Value> {
    return new Promise((resolve, reject) => {
      const waiting = { ...write, resolve, reject };
      const queue = this.queues.get(workspace);
      if (queue) queue.push(waiting);
      else void this.drain(workspace, [waiting]);
    });
  }

  private async drain(workspace: string, queue: Waiting[]): Promise<void> {
    this.queues.set(workspace, queue);
    while (queue.length > 0) {
      await nextTurn();
      const writes = queue.splice(0, WRITES_PER_COMMIT);
      // Those behind a failure would each wait as long to fail.
      await this.commit(workspace, writes).catch((error) => {
        for (const { reject } of writes) reject(error);
        for (const { reject } of queue.splice(0)) reject(error instanceof InDoubt ? error.cause : error);
      });
    }
    this.queues.delete(workspace);
  }

  private async commit(workspace: string, writes: Waiting[]): Promise<void> {
    const answers: (() => void)[] = [];
    const events: NewEvent[] = [];
    const transaction = this.database.transaction(async (query) => {
      const [head] = await query<{ cursor: number }>(LOCK_HEAD, workspace);
      const before = await unfinishedAmong(query, writes);
      const unfinished = new Set(before);
      for (const write of writes) answers.push(await attempt(query, write, unfinished, events));
      const [runs, bodies] = [events.map(({ run_id }) => run_id), events.map((event) => JSON.stringify(event))];
      const begun = [...unfinished].filter((id) => !before.has(id));
      const ended = [...before].filter((id) => !unfinished.has(id));
      const artifacts = events.map(({ artifact_id }) => artifact_id ?? null);
      const { schema } = this.database;
      await query(APPEND, workspace, head?.cursor, runs, bodies, begun, this.processId, ended, schema, artifacts);
    });
    await transaction.catch(async (error) => {
      const [first] = events;
      if (!(error instanceof InDoubt) || !first) throw error;
      if (!(await this.wasStored(workspace, first, error))) throw error.cause;
    });
    for (const answer of answers) answer();
  }

  /** An answer must agree with the ledger, so a commit in doubt waits until the database can tell how it went. */
  private async wasStored(workspace: string, event: NewEvent, doubt: InDoubt): Promise<boolean> {
    for (const deadline = performance.now() + DOUBT_MS; performance.now() < deadline; await delay(RETRY_MS)) {
      const found = this.database.transaction(async (query) => {
        // The lock is free only once that commit is over.
        await query(LOCK_HEAD, workspace);
        return query("SELECT 1 FROM events WHERE run_id = $1 AND body = $2", event.run_id, JSON.stringify(event));
      });
      const rows = await found.catch(() => undefined);
      if (rows) return rows.length > 0;
    }
    throw doubt;
  }
}

async function unfinishedAmong(query: Query, writes: Waiting[]): Promise<Set<string>> {
  const ids = writes.flatMap(({ events = [] }) =>
    events.filter(({ stage }) => stage !== "started").map((it) => it.run_id),
  );
  if (ids.length === 0) return new Set();
  const rows = await query<{ run_id: string }>("SELECT run_id FROM unfinished_runs WHERE run_id = ANY($1)", ids);
  return new Set(rows.map(({ run_id }) => run_id));
}

/** Does one write's work and adds its events. Returns what to tell its caller once that is committed. */
async function attempt(query: Query, write: Waiting, unfinished: Set<string>, events: NewEvent[]): Promise<() => void> {
  const { events: own = [], skipsEnded, work, resolve, reject } = write;
  const [first] = own;
  if (first && !skipsEnded && first.stage !== "started" && !unfinished.has(first.run_id)) {
    return () => reject(new Error("Another process took this one for dead, and has ended its run."));
  }
  try {
    const value = await work?.(query);
    for (const event of own) {
      if (event.stage === "started") unfinished.add(event.run_id);
      if (unfinished.has(event.run_id)) events.push(event);
      if ("metrics" in event) unfinished.delete(event.run_id);
    }
    return () => resolve(value);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return () => reject(error);
  }
}
