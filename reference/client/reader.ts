import type { Fields } from "../../spec/judges/finding.ts";
import type { Range } from "../../spec/judges/piece.ts";
import { MAX_TTL_SECONDS } from "../../spec/limits.ts";
import { TOOL_PATHS, type Tool } from "../../spec/protocol.ts";
import type { Handle } from "../../spec/schemas/calls.ts";
import { ClientError } from "./errors.ts";
import { Session, type SessionOptions } from "./session.ts";
import { type Connection, canStream, exchange } from "./transport.ts";

const CLOSE_WAIT_MS = 1_000;

export interface ReaderOptions extends Connection, SessionOptions {
  /** False reads in ranges, even where the server offers a transfer. */
  transfer?: boolean;
}

interface Lease {
  id: string;
  /** The open under way, which all reads share, or the one that succeeded. */
  opening?: Promise<Fields>;
  opened?: boolean;
  /** The server offers it, and this client may use it. */
  offersTransfer?: boolean;
}

/** Reads one artifact under a lease, and takes a new lease when that one has ended. Each call is one attempt. */
export class Reader {
  private lease: Lease = { id: crypto.randomUUID() };

  constructor(
    readonly connection: ReaderOptions,
    readonly handle: Handle,
    readonly session: Session,
  ) {}

  /** A second attempt repeats the lease id, so an open whose answer was lost leaves no lease behind. */
  async open(): Promise<Lease> {
    const { lease } = this;
    const { artifact_id, byte_length } = this.handle;
    try {
      lease.opening ??= this.call("open_read", lease, { artifact_id, byte_length, ttl_seconds: MAX_TTL_SECONDS });
      const { transfer } = await lease.opening;
      lease.offersTransfer = transfer === true && this.connection.transfer !== false && canStream(this.connection);
      lease.opened = true;
      return lease;
    } catch (error) {
      lease.opening = undefined;
      throw error;
    }
  }

  async read({ offset, length }: Range): Promise<Fields> {
    const lease = await this.open();
    return this.under(lease, () => this.call("read_range", lease, { offset, length }));
  }

  async under<Value>(lease: Lease, call: () => Promise<Value>): Promise<Value> {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof ClientError && error.code === "scope_denied")) throw error;
      // An expired lease and a withdrawn grant look alike. The next open tells them apart.
      if (this.lease === lease) this.lease = { id: crypto.randomUUID() };
      throw Object.assign(error, { transient: true });
    }
  }

  /** Works after the session has stopped, and never rejects: a lease that stays open expires. */
  async close(): Promise<void> {
    if (!this.lease.opened) return;
    const closing = new Session({ signal: AbortSignal.timeout(CLOSE_WAIT_MS) });
    await Promise.allSettled([closing.retry(() => this.call("close_read", this.lease, {}, closing))]);
    closing.stop();
  }

  call(tool: Tool, lease: Lease, fields: object, session: Session = this.session): Promise<Fields> {
    const input = { schema_version: 1, lease_id: lease.id, artifact_sha256: this.handle.artifact_sha256, ...fields };
    return session.watch((signal) => exchange(this.connection, TOOL_PATHS[tool], input, signal));
  }
}

/** Lends out a reader whose lease is open, and closes that afterwards. */
export async function withReader<Value>(
  handle: Handle,
  options: ReaderOptions,
  work: (reader: Reader) => Promise<Value>,
): Promise<Value> {
  const session = new Session(options);
  const reader = new Reader(options, handle, session);
  try {
    // Even if nothing is missing: a caller who has lost the right to an artifact is told so.
    await session.retry(() => reader.open());
    return await work(reader);
  } finally {
    session.stop();
    await reader.close();
  }
}
