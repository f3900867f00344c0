import { RETENTION_TABLES } from "../retention-sql.ts";

/** The first five are those of a state directory, column for column. */
const FIRST_TABLES = `
  CREATE TABLE tokens (
    token_hash text PRIMARY KEY, workspace text NOT NULL, principal text NOT NULL, withdrawn integer NOT NULL DEFAULT 0
  );
  CREATE INDEX ON tokens (workspace, principal);

  CREATE TABLE policies (workspace text PRIMARY KEY, revision bigint NOT NULL);

  CREATE TABLE artifacts (
    artifact_id text PRIMARY KEY, workspace text NOT NULL,
    artifact_sha256 text NOT NULL, byte_length bigint NOT NULL, media_type text NOT NULL
  );

  CREATE TABLE leases (
    workspace text, lease_id text, owner text NOT NULL, artifact_id text NOT NULL, revision bigint NOT NULL,
    ttl_seconds integer NOT NULL, ends_at_ms bigint NOT NULL, closed integer NOT NULL DEFAULT 0,
    PRIMARY KEY (workspace, lease_id)
  );

  CREATE TABLE events (
    workspace text, cursor bigint, run_id text NOT NULL, body text NOT NULL, PRIMARY KEY (workspace, cursor)
  );
  CREATE INDEX ON events (run_id, workspace, cursor);

  CREATE TABLE heads (workspace text PRIMARY KEY, cursor bigint NOT NULL);
  CREATE TABLE unfinished_runs (run_id text PRIMARY KEY, process bigint NOT NULL);
  CREATE TABLE uploads (artifact_id text PRIMARY KEY, process bigint NOT NULL);

  CREATE TABLE version (version integer NOT NULL);
  INSERT INTO version VALUES (1);
`;

/** Each leads from the version that is its index to the next. */
export const MIGRATIONS = [FIRST_TABLES, RETENTION_TABLES];
