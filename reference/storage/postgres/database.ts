import pg from "pg";
import { InDoubt } from "../../core/storage.ts";
import { MIGRATIONS } from "./schema.ts";

const CONNECTIONS = 8;
const CONNECT_MS = 5_000;
const ANSWER_MS = 10_000;
const BIGINT = 20;
const SCHEMA_NAME = /^[a-z_][a-z0-9_]{0,62}$/;

/**
 * Whatever the server's defaults: commits are synced, each statement sees the latest ones, and a process that hangs or
 * vanishes loses its locks within seconds. The small tables churn, and would be scanned through their dead rows.
 */
const SESSION = `
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
  SET default_transaction_isolation = 'read committed'; SET idle_in_transaction_session_timeout = ${ANSWER_MS};
  SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
  SET enable_seqscan = off; SET jit = off;`;

export type Query = <Row>(sql: string, ...values: unknown[]) => Promise<Row[]>;

/** The connections to one schema. A lost one fails its query, and the next query makes a new one. */
export class PostgresDatabase {
  readonly query: Query;
  private readonly config: pg.ClientConfig;
  private readonly pool: pg.Pool;
  private readonly statementNames = new Map<string, string>();

  constructor(
    url: string,
    readonly schema: string,
  ) {
    if (!SCHEMA_NAME.test(schema)) throw new Error("A schema's name is up to 63 lower-case letters, digits and _.");
    const types = new pg.TypeOverrides();
    types.setTypeParser(BIGINT, Number);
    this.config = {
      connectionString: url,
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: ANSWER_MS,
      fallback_application_name: "rangecheck",
      types,
    };
    this.pool = new pg.Pool({ ...this.config, max: CONNECTIONS, onConnect: (client) => this.setUp(client) });
    this.pool.on("error", () => {});
    this.query = this.queryOn(this.pool);
  }

  /** Makes or migrates the tables. Any number of processes may do so at once. */
  async prepare(): Promise<void> {
    // Indexing a long ledger, or waiting for a process that does, takes longer than any other answer may.
    const client = await this.connect({ query_timeout: undefined });
    const query = this.queryOn(client);
    try {
      await query("BEGIN");
      await query("SELECT pg_advisory_xact_lock(hashtext('rangecheck'), hashtext($1))", this.schema);
      const due = MIGRATIONS.slice(await this.version(query));
      if (due.length > 0) await query(`${due.join("")} UPDATE version SET version = ${MIGRATIONS.length}`);
      await query("COMMIT");
    } finally {
      await client.end();
    }
  }

  /** Throws `InDoubt` if the commit itself fails, since its answer alone may be what was lost. */
  async transaction<Value>(work: (query: Query) => Promise<Value>): Promise<Value> {
    const client = await this.pool.connect();
    try {
      await client.query("BEGIN");
      const value = await work(this.queryOn(client));
      await client.query("COMMIT").catch((cause) => {
        throw new InDoubt(`A commit was not answered: ${cause.message}`, { cause });
      });
      client.release();
      return value;
    } catch (error) {
      // Closing the connection rolls back, also where it no longer answers.
      client.release(true);
      throw error;
    }
  }

  /** A connection outside the pool, for what lasts as long as a session. */
  async connect(settings: pg.ClientConfig = {}): Promise<pg.Client> {
    const client = new pg.Client({ ...this.config, ...settings });
    try {
      await client.connect();
      await this.setUp(client);
      return client;
    } catch (error) {
      void client.end();
      throw error;
    }
  }

  async close(): Promise<void> {
    if (!this.pool.ending) await this.pool.end();
  }

  /** That of the tables. It is 0 for an empty schema, which is made if it is not there. */
  private async version(query: Query): Promise<number> {
    const tables = await query<{ tablename: string }>(
      "SELECT tablename FROM pg_tables WHERE schemaname = $1",
      this.schema,
    );
    if (tables.length === 0) {
      // A role that was given its schema may lack the right to make one.
      const exists = (await query("SELECT 1 FROM pg_namespace WHERE nspname = $1", this.schema)).length > 0;
      if (!exists) await query(`CREATE SCHEMA "${this.schema}"`);
      return 0;
    }
    if (!tables.some(({ tablename }) => tablename === "version")) {
      throw new Error(`The schema ${this.schema} holds other tables. Name an empty one, with ?schema=NAME.`);
    }
    const [{ version } = {}] = await query<{ version?: number }>("SELECT version FROM version");
    if (version && version <= MIGRATIONS.length) return version;
    throw new Error(`The schema ${this.schema} is of version ${version}, which needs a newer rangecheck.`);
  }

  private async setUp(client: pg.ClientBase): Promise<void> {
    // Its query is told of the error too. Without a listener, it would end the process.
    client.on("error", () => {});
    await client.query(`SET search_path = "${this.schema}"; ${SESSION}`);
  }

  private queryOn(client: pg.Pool | pg.ClientBase): Query {
    return async (text, ...values) => {
      if (values.length === 0) return (await client.query(text)).rows;
      const name = this.statementNames.get(text) ?? `s${this.statementNames.size}`;
      this.statementNames.set(text, name);
      return (await client.query({ name, text, values })).rows;
    };
  }
}
