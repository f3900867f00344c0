import type { Kept } from "../core/retention/records.ts";

const KEPT = "artifact_id, artifact_sha256, byte_length, media_type, retained_at_ms, expires_at_ms";
const OPEN_LEASES = "leases l WHERE l.workspace = a.workspace AND l.artifact_id = a.artifact_id AND closed = 0";

/** Retention's statements, which read alike in SQLite and PostgreSQL. */
export const retentionSql = (mark: "?" | "$"): Record<keyof typeof STATEMENTS, string> =>
  Object.fromEntries(Object.entries(STATEMENTS).map(([name, sql]) => [name, sql.replaceAll("?", mark)])) as never;

const STATEMENTS = {
  take: `DELETE FROM artifacts AS a WHERE workspace = ?1 AND artifact_id = ?2
    AND NOT EXISTS (SELECT 1 FROM ${OPEN_LEASES} AND ends_at_ms > ?3) RETURNING ${KEPT}`,
  noteEnd: "INSERT INTO endings VALUES (?2, ?1, 0)",
  hasEnded: "SELECT 1 FROM endings WHERE workspace = ?1 AND artifact_id = ?2",
  overdue: `SELECT workspace, artifact_id, coalesce((SELECT max(ends_at_ms) FROM ${OPEN_LEASES}), 0) AS leased_until_ms
    FROM artifacts a WHERE expires_at_ms < ?1`,
  unerased: "SELECT artifact_id FROM endings WHERE erased = 0",
  markErased: "UPDATE endings SET erased = 1 WHERE artifact_id = ?1 AND erased = 0",
  list: `SELECT ${KEPT} FROM artifacts WHERE workspace = ?1 AND (retained_at_ms, artifact_id) > (?3, ?4)
    ORDER BY retained_at_ms, artifact_id LIMIT ?2`,
  quota: "SELECT max_bytes, used_bytes FROM quotas WHERE workspace = ?1",
  useQuota: "UPDATE quotas SET used_bytes = used_bytes + ?2 WHERE workspace = ?1",
  dropQuota: "DELETE FROM quotas WHERE workspace = ?1",
  addQuota:
    "INSERT INTO quotas VALUES (?1, ?2, (SELECT coalesce(sum(byte_length), 0) FROM artifacts WHERE workspace = ?1))",
};

/** The last two parameters of `list`. */
export const positionOf = (after?: Kept): [number, string] => [after?.retained_at_ms ?? 0, after?.artifact_id ?? ""];

/** The values of a row of `artifacts`, in the order of its columns. */
export const artifactRow = (workspace: string, kept: Kept): (string | number | null)[] => [
  kept.artifact_id,
  workspace,
  kept.artifact_sha256,
  kept.byte_length,
  kept.media_type,
  kept.retained_at_ms,
  kept.expires_at_ms,
];

/** What version 2 adds to either store. Artifacts from before it have no time, and so are kept for ever. */
export const RETENTION_TABLES = `
  ALTER TABLE artifacts ADD COLUMN retained_at_ms bigint NOT NULL DEFAULT 0;
  ALTER TABLE artifacts ADD COLUMN expires_at_ms bigint;
  CREATE INDEX artifacts_by_age ON artifacts (workspace, retained_at_ms, artifact_id);
  CREATE INDEX artifacts_by_time ON artifacts (expires_at_ms) WHERE expires_at_ms IS NOT NULL;
  CREATE INDEX open_leases_by_artifact ON leases (workspace, artifact_id, ends_at_ms) WHERE closed = 0;

  ALTER TABLE events ADD COLUMN artifact_id text;
  CREATE INDEX events_by_artifact ON events (artifact_id, workspace, cursor) WHERE artifact_id IS NOT NULL;

  CREATE TABLE endings (artifact_id text PRIMARY KEY, workspace text NOT NULL, erased integer NOT NULL);
  CREATE INDEX unerased_endings ON endings (artifact_id) WHERE erased = 0;

  CREATE TABLE quotas (workspace text PRIMARY KEY, max_bytes bigint NOT NULL, used_bytes bigint NOT NULL);
`;
