import type { Kept, Overdue, Quota, RetentionRecords } from "../../core/retention/records.ts";
import { positionOf, retentionSql } from "../retention-sql.ts";
import type { Database } from "./database.ts";

export const SQL = retentionSql("?");

export class SqliteRetention implements RetentionRecords {
  constructor(readonly database: Database) {}

  end(workspace: string, artifactId: string, unlessLeasedAfterMs: number): Promise<Kept | undefined> {
    const { database } = this;
    return database.commit(() => {
      const [record] = database.all<Kept>(SQL.take, workspace, artifactId, unlessLeasedAfterMs);
      if (!record) return undefined;
      database.run(SQL.noteEnd, workspace, artifactId);
      database.run(SQL.useQuota, workspace, -record.byte_length);
      return record;
    });
  }

  async hasEnded(workspace: string, artifactId: string): Promise<boolean> {
    return this.database.get(SQL.hasEnded, workspace, artifactId) !== undefined;
  }

  async overdue(nowMs: number): Promise<Overdue[]> {
    return this.database.all(SQL.overdue, nowMs);
  }

  async unerased(): Promise<string[]> {
    return this.database.all<{ artifact_id: string }>(SQL.unerased).map(({ artifact_id }) => artifact_id);
  }

  markErased(artifactId: string): Promise<void> {
    return this.database.commit(() => this.database.run(SQL.markErased, artifactId));
  }

  async list(workspace: string, limit: number, after?: Kept): Promise<Kept[]> {
    return this.database.all(SQL.list, workspace, limit, ...positionOf(after));
  }

  async quota(workspace: string): Promise<Quota | undefined> {
    return this.database.get(SQL.quota, workspace);
  }

  setQuota(workspace: string, maxBytes: number | null): Promise<void> {
    return this.database.commit(() => {
      this.database.run(SQL.dropQuota, workspace);
      if (maxBytes !== null) this.database.run(SQL.addQuota, workspace, maxBytes);
    });
  }
}
