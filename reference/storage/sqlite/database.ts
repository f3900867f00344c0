import { closeSync, existsSync, openSync } from "node:fs";
import { join, resolve } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { Refusal } from "../../core/refusal.ts";
import { makeDirectory, syncDirectory } from "../files/directories.ts";
import { MIGRATIONS } from "./schema.ts";

type Parameter = string | number | null;

interface Write {
  /** Does the work, and returns what to do once that is on disk. */
  attempt(): () => void;
  reject(error: unknown): void;
}

// Each commit is synced. Small pages and a longer log make one cheaper: it writes whole pages for a few rows each.
const PRAGMAS =
  "PRAGMA page_size = 2048; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 4000";
const LOCK_WAIT_MS = 5_000;
const LOCK_RETRY_MS = 5;
const SQLITE_BUSY = 5;

/** The stored state. Several processes may have it open at once. */
export class Database {
  readonly directory: string;
  private readonly connection: DatabaseSyncInstance;
  private readonly statements = new Map<string, StatementSyncInstance>();
  private writes: Write[] = [];

  constructor(directory: string) {
    this.directory = resolve(directory);
    makeDirectory(this.directory);
    const path = join(this.directory, "state.sqlite");
    // SQLite gives its side files the mode of this one. Closing one that is in use would drop this process's locks on it.
    if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
    this.connection = new DatabaseSync(path, { timeout: LOCK_WAIT_MS });
    this.configure();
    this.transaction(() => this.prepareTables());
    syncDirectory(this.directory);
  }

  get isOpen(): boolean {
    return this.connection.isOpen;
  }

  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.statement(sql).get(...parameters) as Row | undefined;
  }

  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.statement(sql).all(...parameters) as Row[];
  }

  /** A result of any length, in bounded memory. */
  *pages<Row>(sql: string, size: number, ...parameters: Parameter[]): Iterable<Row[]> {
    let page: Row[] = [];
    for (const row of this.statement(sql).iterate(...parameters)) {
      if (page.push(row as Row) < size) continue;
      yield page;
      page = [];
    }
    if (page.length > 0) yield page;
  }

  /** Only inside `commit`. */
  run(sql: string, ...parameters: Parameter[]): void {
    this.statement(sql).run(...parameters);
  }

  /**
   * Runs `work` in a transaction shared with all other work of this turn, so that they cost one sync, and resolves
   * once that is on disk. `work` may throw a Refusal before it writes. Any other error undoes that work alone.
   */
  commit<Value>(work: () => Value): Promise<Value> {
    return new Promise((resolve, reject) => {
      const attempt = (): (() => void) => {
        this.run("SAVEPOINT work");
        try {
          const value = work();
          return () => resolve(value);
        } catch (error) {
          // Trouble with the disk can make SQLite undo the whole transaction.
          if (!this.connection.isTransaction) throw error;
          if (!(error instanceof Refusal)) this.run("ROLLBACK TO work");
          return () => reject(error);
        } finally {
          if (this.connection.isTransaction) this.run("RELEASE work");
        }
      };
      if (this.writes.push({ attempt, reject }) === 1) setImmediate(() => this.flush());
    });
  }

  private flush(): void {
    const writes = this.writes;
    this.writes = [];
    try {
      for (const settle of this.transaction(() => writes.map((write) => write.attempt()))) settle();
    } catch (error) {
      for (const write of writes) write.reject(error);
    }
  }

  close(): void {
    if (!this.isOpen) return;
    this.flush();
    this.connection.close();
  }

  /** SQLite does not wait for the lock that turns a new file to WAL, since two who both waited would deadlock. */
  private configure(): void {
    for (const deadline = performance.now() + LOCK_WAIT_MS; ; ) {
      try {
        this.connection.exec(PRAGMAS);
        return;
      } catch (error) {
        const isBusy = ((error as { errcode: number }).errcode & 0xff) === SQLITE_BUSY;
        if (!isBusy || performance.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LOCK_RETRY_MS);
      }
    }
  }

  private transaction<Value>(work: () => Value): Value {
    this.run("BEGIN IMMEDIATE");
    try {
      const value = work();
      this.run("COMMIT");
      return value;
    } finally {
      if (this.connection.isTransaction) this.run("ROLLBACK");
    }
  }

  private prepareTables(): void {
    const version = this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (version < 0 || version > MIGRATIONS.length) {
      throw new Error(`${this.directory} holds state of version ${version}, which needs a newer rangecheck.`);
    }
    const due = MIGRATIONS.slice(version);
    if (due.length > 0) this.connection.exec(`${due.join("")} PRAGMA user_version = ${MIGRATIONS.length}`);
  }

  private statement(sql: string): StatementSyncInstance {
    const statement = this.statements.get(sql) ?? this.connection.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}
