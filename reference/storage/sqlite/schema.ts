import { RETENTION_TABLES } from "../retention-sql.ts";

const FIRST_TABLES = `
  CREATE TABLE tokens (
    token_hash TEXT PRIMARY KEY, workspace TEXT NOT NULL, principal TEXT NOT NULL, withdrawn INTEGER NOT NULL DEFAULT 0
  ) WITHOUT ROWID;
  CREATE INDEX tokens_by_grant ON tokens (workspace, principal);

  CREATE TABLE policies (workspace TEXT PRIMARY KEY, revision INTEGER NOT NULL) WITHOUT ROWID;

  CREATE TABLE artifacts (
    artifact_id TEXT PRIMARY KEY, workspace TEXT NOT NULL,
    artifact_sha256 TEXT NOT NULL, byte_length INTEGER NOT NULL, media_type TEXT NOT NULL
  ) WITHOUT ROWID;

  CREATE TABLE leases (
    workspace TEXT, lease_id TEXT, owner TEXT NOT NULL, artifact_id TEXT NOT NULL, revision INTEGER NOT NULL,
    ttl_seconds INTEGER NOT NULL, ends_at_ms INTEGER NOT NULL, closed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (workspace, lease_id)
  ) WITHOUT ROWID;

  CREATE TABLE events (workspace TEXT NOT NULL, cursor INTEGER NOT NULL, run_id TEXT NOT NULL, body TEXT NOT NULL);
  CREATE UNIQUE INDEX events_by_workspace ON events (workspace, cursor);
  CREATE INDEX events_by_run ON events (run_id, workspace, cursor);

  CREATE TABLE unfinished_runs (run_id TEXT PRIMARY KEY, process TEXT NOT NULL) WITHOUT ROWID;
`;

/** Each leads from the version that is its index to the next. The version is stored as SQLite's user_version. */
export const MIGRATIONS = [FIRST_TABLES, RETENTION_TABLES];
