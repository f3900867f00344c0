import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "./database.ts";
import type { Presence } from "./presence.ts";

/** An empty file for each retain under way names its process, so that what a dead one left can be told apart. */
export class Incoming {
  private readonly directory: string;
  private hasEntered = false;

  constructor(
    private readonly database: Database,
    private readonly presence: Presence,
  ) {
    this.directory = join(database.directory, "incoming");
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
  }

  async begin(artifactId: string): Promise<void> {
    if (!this.hasEntered) await this.database.commit(() => this.removeAbandoned(this.presence.enter()));
    writeFileSync(this.marker(artifactId), "", { mode: 0o600 });
  }

  end(artifactId: string): void {
    rmSync(this.marker(artifactId), { force: true });
  }

  /** Removes the bytes that dead processes wrote and never recorded. Only inside a commit, once this one has entered. */
  removeAbandoned(living: string[]): void {
    for (const name of readdirSync(this.directory)) {
      const [, process, artifactId] = /^([0-9a-f-]{36})\.([0-9a-f-]{36})$/.exec(name) ?? [];
      if (!process || !artifactId || living.includes(process)) continue;
      const isRecorded = this.database.get("SELECT 1 FROM artifacts WHERE artifact_id = ?", artifactId);
      if (!isRecorded) rmSync(join(this.database.directory, "artifacts", artifactId), { force: true });
      rmSync(join(this.directory, name), { force: true });
    }
    this.hasEntered = true;
  }

  private marker(artifactId: string): string {
    return join(this.directory, `${this.presence.id}.${artifactId}`);
  }
}
