import { randomInt } from "node:crypto";
import { EventEmitter } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import type pg from "pg";
import { log, logError } from "../../core/log.ts";
import type { PostgresDatabase } from "./database.ts";

const LOOK_MS = 1_000;
const RECONNECT_MS = 200;
/** A living process that lost its connection has its lock back well within this. */
const GRACE_MS = 2_000;

/** The other processes that have unfinished work and hold no lock. A server that has just started has no locks yet. */
const LOCKLESS = `
  WITH busy AS MATERIALIZED (SELECT process FROM unfinished_runs UNION SELECT process FROM uploads)
  SELECT process, now() - pg_postmaster_start_time() > interval '5 s' AS is_settled FROM busy
  WHERE process <> $1 AND pg_try_advisory_xact_lock(process)`;

/**
 * One session for as long as this process lives. It holds an advisory lock, which the server releases however the
 * process ends, and it hears of the others' writes.
 */
export class PostgresPresence {
  readonly id = randomInt(2 ** 32, 2 ** 48);
  /** Emits a workspace's id when any process has written to it. */
  readonly changes = new EventEmitter().setMaxListeners(0);
  onDeath?: () => Promise<void>;
  private client?: pg.Client;
  private locklessSince = new Map<number, number>();
  private hasLooked = false;
  private readonly leaving = new AbortController();

  constructor(private readonly database: PostgresDatabase) {}

  async enter(): Promise<void> {
    await this.connect();
    void this.stay();
  }

  /** At a start, a process with no lock is dead. Later it must be seen without one for a while. */
  async dead(): Promise<number[]> {
    if (!this.client) throw new Error("The connection to PostgreSQL is lost.");
    const { rows } = await this.client.query<{ process: number; is_settled: boolean }>(LOCKLESS, [this.id]);
    const now = performance.now();
    const isFirstLook = !this.hasLooked;
    this.hasLooked = true;
    this.locklessSince = new Map(
      rows.map(({ process, is_settled }) => [
        process,
        this.locklessSince.get(process) ?? (isFirstLook && is_settled ? -GRACE_MS : now),
      ]),
    );
    return [...this.locklessSince].flatMap(([process, since]) => (now - since >= GRACE_MS ? [process] : []));
  }

  async leave(): Promise<void> {
    this.leaving.abort();
    await this.client?.end();
  }

  private async connect(): Promise<void> {
    const client = await this.database.connect();
    client.on("notification", ({ payload = "" }) => this.changes.emit(payload));
    client.on("end", () => this.lose(client));
    this.client = client;
    // The lock is a shared one, so that a session of ours which the server has not yet found dead is not in the way.
    await client.query(`LISTEN "${this.database.schema}"; SELECT pg_advisory_lock_shared(${this.id})`);
    if (this.leaving.signal.aborted) await client.end();
    this.wakeAll();
  }

  /** Looking for the dead also shows when the connection no longer answers. */
  private async stay(): Promise<void> {
    const { signal } = this.leaving;
    for (let lookedAt = performance.now(); await delay(RECONNECT_MS, true, { signal }).catch(() => false); ) {
      try {
        if (!this.client) await this.connect();
        if (performance.now() - lookedAt < LOOK_MS) continue;
        lookedAt = performance.now();
        if (!this.onDeath) await this.client?.query("SELECT 1");
        else if ((await this.dead()).length > 0) this.recover();
      } catch {
        if (this.client) this.lose(this.client);
      }
    }
  }

  /** It is not waited for, since this process must be quick to take its own lock again. */
  private recover(): void {
    const { onDeath } = this;
    this.onDeath = undefined;
    void onDeath?.()
      .catch(logError)
      .then(() => {
        this.onDeath = onDeath;
      });
  }

  private lose(client: pg.Client): void {
    if (this.client !== client || this.leaving.signal.aborted) return;
    log("The connection to PostgreSQL is lost. Calls are unavailable until it is back.");
    this.client = undefined;
    this.locklessSince.clear();
    void client.end();
    this.wakeAll();
  }

  /** A notification may have been missed. */
  private wakeAll(): void {
    for (const workspace of this.changes.eventNames()) this.changes.emit(workspace);
  }
}
