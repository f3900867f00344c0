import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";

/**
 * Tells which processes on a state directory are alive. Each holds a lock on a file of its own, which the system
 * releases however the process ends. Process ids would not do: they are reused, and differ between containers.
 */
export class Presence {
  readonly id = randomUUID();
  private readonly directory: string;
  private lock?: DatabaseSyncInstance;

  constructor(stateDirectory: string) {
    this.directory = join(stateDirectory, "processes");
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
  }

  get hasEntered(): boolean {
    return this.lock !== undefined;
  }

  /** Joins the living, and returns their ids. Call it inside a commit, so that no two processes do so at once. */
  enter(): string[] {
    this.lock ??= this.tryLock(this.id);
    if (!this.lock) throw new Error(`A lock could not be taken in ${this.directory}.`);
    return readdirSync(this.directory).filter((id) => {
      const abandoned = this.tryLock(id);
      if (abandoned) this.release(id, abandoned);
      return !abandoned;
    });
  }

  leave(): void {
    if (this.lock) this.release(this.id, this.lock);
    this.lock = undefined;
  }

  private tryLock(id: string): DatabaseSyncInstance | undefined {
    const file = new DatabaseSync(join(this.directory, id));
    try {
      file.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
      return file;
    } catch {
      file.close();
      return undefined;
    }
  }

  private release(id: string, lock: DatabaseSyncInstance): void {
    lock.close();
    rmSync(join(this.directory, id), { force: true });
  }
}
