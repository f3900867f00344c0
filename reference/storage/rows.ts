import type { LedgerEvent } from "../../spec/schemas/ledger.ts";
import type { Artifact, EventQuery, Facts, Lease, Lookup } from "../core/storage.ts";

// SQLite and PostgreSQL keep the same rows, and these queries read alike in both.

/** One statement, so that the facts are of one moment. Its parameters are those of `factsParameters`. */
export const factsQuery = (mark: "?" | "$"): string => `
  SELECT coalesce(t.withdrawn, 0) AS withdrawn, coalesce(p.revision, 0) AS current_revision,
    l.owner, l.artifact_id AS leased_id, l.revision, l.ttl_seconds, l.ends_at_ms, l.closed,
    a.artifact_id, a.artifact_sha256, a.byte_length, a.media_type, a.expires_at_ms
  FROM (SELECT 1) AS one
  LEFT JOIN policies p ON p.workspace = ${mark}1
  LEFT JOIN tokens t ON t.token_hash = ${mark}2
  LEFT JOIN leases l ON l.workspace = ${mark}1 AND l.lease_id = ${mark}3
  LEFT JOIN artifacts a ON a.workspace = ${mark}1 AND a.artifact_id = coalesce(${mark}4, l.artifact_id)`;

export const factsParameters = ({ caller, lease_id, artifact_id }: Lookup): (string | null)[] => [
  caller.workspace,
  caller.token_hash ?? null,
  lease_id ?? null,
  artifact_id ?? null,
];

/** The columns of a lease or an artifact that is not there are null. */
export type FactsRow = Artifact &
  Pick<Facts, "expires_at_ms"> &
  Omit<Lease, "closed"> & { withdrawn: number; current_revision: number; leased_id: string; closed: number };

export function factsOf(row: FactsRow): Facts {
  const { owner, leased_id, revision, ttl_seconds, ends_at_ms, closed } = row;
  const { artifact_id, artifact_sha256, byte_length, media_type } = row;
  return {
    withdrawn: row.withdrawn === 1,
    revision: row.current_revision,
    lease: owner
      ? { owner, artifact_id: leased_id, revision, ttl_seconds, ends_at_ms, closed: closed === 1 }
      : undefined,
    artifact: artifact_id ? { artifact_id, artifact_sha256, byte_length, media_type } : undefined,
    expires_at_ms: row.expires_at_ms,
  };
}

/** The statement for a page of events, and its parameters. Each filter has an index, so no page scans the ledger. */
export function eventsQuery(
  mark: "?" | "$",
  workspace: string,
  { after, limit, artifact_id }: EventQuery,
  run_id?: string,
): [string, ...(string | number)[]] {
  const filters = Object.entries({ run_id, artifact_id }).filter(([, id]) => id !== undefined) as [string, string][];
  const conditions = filters.map(([column], index) => `AND ${column} = ${mark}${index + 4}`).join(" ");
  const sql = `SELECT cursor, body FROM events WHERE workspace = ${mark}1 AND cursor > ${mark}2 ${conditions}
    ORDER BY cursor LIMIT ${mark}3`;
  return [sql, workspace, after, limit, ...filters.map(([, id]) => id)];
}

export interface EventRow {
  cursor: number;
  body: string;
}

export const eventOfRow = ({ cursor, body }: EventRow): LedgerEvent => ({ cursor, ...JSON.parse(body) });
