import { hash } from "node:crypto";
import { createReadStream } from "node:fs";
import pLimit from "p-limit";
import { Core } from "../core/core.ts";
import { Refusal } from "../core/refusal.ts";
import type { Artifact } from "../core/storage.ts";
import { Verifier } from "../core/verifier.ts";
import type { DirectoryStorage } from "./directory.ts";
import type { ExternalStorage } from "./external.ts";
import type { Query } from "./postgres/database.ts";

const TABLES = ["tokens", "policies", "artifacts", "leases", "events", "endings", "quotas"] as const;
const ROWS_PER_PAGE = 2_000;
const UPLOADS_AT_ONCE = 4;

/** A table's rows in the directory, in pages. */
type RowsOf = <Row>(table: string) => Iterable<Row[]>;

export interface Copied {
  rows: Record<(typeof TABLES)[number], number>;
  /** Artifacts whose bytes were damaged or missing already. Only their records are copied. */
  damaged: string[];
}

/**
 * Copies a state directory into an empty schema and a bucket, and reads all of it back. The records go last, in one
 * transaction, so a copy that fails can be made again. The directory keeps all that it has. With `workspace`, that one
 * alone is copied.
 */
export async function copyState(from: DirectoryStorage, to: ExternalStorage, workspace?: string): Promise<Copied> {
  await checkEmpty(to.records.database.query);
  const core = new Core(from);
  await core.start();
  core.collector.stop();
  const { database } = from.records;
  const rowsOf: RowsOf = (table) =>
    database.pages(`SELECT * FROM ${table} WHERE workspace = coalesce(?, workspace)`, ROWS_PER_PAGE, workspace ?? null);
  // Nothing may change meanwhile: a withdrawal that the copy missed would let its principal back in.
  database.run("BEGIN IMMEDIATE");
  try {
    if (from.records.isShared()) throw new Error(`Another process is using ${database.directory}. Stop it first.`);
    const damaged = await copyBytes(from, to, rowsOf);
    const rows = await to.records.database.transaction(async (query) => {
      await query(`LOCK TABLE ${TABLES.join(", ")}, heads IN EXCLUSIVE MODE`);
      await checkEmpty(query);
      const counts = { tokens: 0, policies: 0, artifacts: 0, leases: 0, events: 0, endings: 0, quotas: 0 };
      for (const table of TABLES) counts[table] = await copyTable(rowsOf, query, table);
      return counts;
    });
    return { rows, damaged };
  } finally {
    database.run("ROLLBACK");
  }
}

async function checkEmpty(query: Query): Promise<void> {
  const found = await query(TABLES.map((table) => `(SELECT 1 FROM ${table} LIMIT 1)`).join(" UNION "));
  if (found.length > 0) throw new Error("The database holds records already. Name an empty schema, with ?schema=NAME.");
}

async function copyBytes(from: DirectoryStorage, to: ExternalStorage, rowsOf: RowsOf): Promise<string[]> {
  const damaged: string[] = [];
  async function copy(artifact: Artifact): Promise<void> {
    const { artifact_id } = artifact;
    try {
      await new Verifier(from.blobs).pass(artifact, []);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return void damaged.push(artifact_id);
    }
    await to.blobs.write(artifact_id, createReadStream(from.blobs.path(artifact_id)));
    await new Verifier(to.blobs).pass(artifact, []).catch((cause) => {
      throw new Error(`The copy of ${artifact_id} could not be read back: ${cause.message}`, { cause });
    });
  }
  for (const page of rowsOf<Artifact>("artifacts")) {
    await pLimit(UPLOADS_AT_ONCE).map(page, copy);
  }
  return damaged;
}

/** The same for the same rows, in any order. */
const sumOf = (rows: object[]): bigint =>
  rows.reduce((sum: bigint, row) => sum + BigInt(`0x${hash("sha256", JSON.stringify(row))}`), 0n);

async function copyTable(rowsOf: RowsOf, query: Query, table: string): Promise<number> {
  let [count, balance] = [0, 0n];
  for (const rows of rowsOf<object>(table)) {
    const json = JSON.stringify(rows);
    await query(`INSERT INTO ${table} SELECT * FROM json_populate_recordset(null::${table}, $1)`, json);
    if (table === "events") await query(MOVE_HEADS, json);
    count += rows.length;
    balance += sumOf(rows);
  }
  await query(`DECLARE ${table}_copy CURSOR FOR SELECT * FROM ${table}`);
  for (;;) {
    const rows = await query<object>(`FETCH ${ROWS_PER_PAGE} FROM ${table}_copy`);
    if (rows.length === 0) break;
    balance -= sumOf(rows);
  }
  if (balance !== 0n) throw new Error(`The copy of the table ${table} differs from it, so nothing was kept.`);
  return count;
}

const MOVE_HEADS = `
  INSERT INTO heads SELECT workspace, max(cursor) FROM json_populate_recordset(null::heads, $1) GROUP BY workspace
  ON CONFLICT (workspace) DO UPDATE SET cursor = greatest(heads.cursor, excluded.cursor)`;
