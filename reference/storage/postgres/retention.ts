import type { Kept, Overdue, Quota, RetentionRecords } from "../../core/retention/records.ts";
import { positionOf, retentionSql } from "../retention-sql.ts";
import type { Query } from "./database.ts";
import type { PostgresWriter } from "./writer.ts";

export const SQL = retentionSql("$");

/** Changes go through the writer, so they take turns with the workspace's opens and retains in all processes. */
export class PostgresRetention implements RetentionRecords {
  constructor(
    private readonly query: Query,
    private readonly writer: PostgresWriter,
  ) {}

  end(workspace: string, artifactId: string, unlessLeasedAfterMs: number): Promise<Kept | undefined> {
    const work = async (query: Query): Promise<Kept | undefined> => {
      const [record] = await query<Kept>(SQL.take, workspace, artifactId, unlessLeasedAfterMs);
      if (!record) return undefined;
      await query(SQL.noteEnd, workspace, artifactId);
      await query(SQL.useQuota, workspace, -record.byte_length);
      return record;
    };
    return this.writer.write(workspace, { work });
  }

  async hasEnded(workspace: string, artifactId: string): Promise<boolean> {
    return (await this.query(SQL.hasEnded, workspace, artifactId)).length > 0;
  }

  overdue(nowMs: number): Promise<Overdue[]> {
    return this.query(SQL.overdue, nowMs);
  }

  async unerased(): Promise<string[]> {
    return (await this.query<{ artifact_id: string }>(SQL.unerased)).map(({ artifact_id }) => artifact_id);
  }

  async markErased(artifactId: string): Promise<void> {
    await this.query(SQL.markErased, artifactId);
  }

  list(workspace: string, limit: number, after?: Kept): Promise<Kept[]> {
    return this.query(SQL.list, workspace, limit, ...positionOf(after));
  }

  async quota(workspace: string): Promise<Quota | undefined> {
    return (await this.query<Quota>(SQL.quota, workspace))[0];
  }

  setQuota(workspace: string, maxBytes: number | null): Promise<void> {
    const work = async (query: Query): Promise<void> => {
      await query(SQL.dropQuota, workspace);
      if (maxBytes !== null) await query(SQL.addQuota, workspace, maxBytes);
    };
    return this.writer.write(workspace, { work });
  }
}
