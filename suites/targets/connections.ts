import { Client } from "undici";
import { redialling } from "./redial.ts";

/** Shorter than the idle time after which common servers hang up. */
const KEEP_ALIVE_MS = 1_500;
/** Long enough for the call that met a closed connection to be sent again. */
const NO_REUSE_MS = 250;

/** A kept connection ended before any of the answer came. HTTP lets a server close one at any moment. */
export class KeptConnectionClosed extends Error {
  override readonly name = "KeptConnectionClosed";
}

export interface Connection {
  client: Client;
  /** Whether its present socket has carried an answer. */
  used: boolean;
}

/** A pool of connections to one origin. Unlike undici's own, it tells whether a request sets out on a used one. */
export class Connections {
  private readonly idle: Connection[] = [];
  private readonly all = new Set<Connection>();
  private readonly dial = redialling();
  private noReuseUntil = 0;
  private closed = false;

  constructor(private readonly origin: string) {}

  take(): Connection {
    if (this.closed) throw new Error("the client is closed");
    const kept = this.idle.pop();
    if (kept && performance.now() >= this.noReuseUntil) return kept;
    if (kept) this.discard(kept);
    const client = new Client(this.origin, {
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: KEEP_ALIVE_MS,
      connect: (options, callback) => {
        connection.used = false;
        this.dial(options, callback);
      },
    });
    const connection = { client, used: false };
    this.all.add(connection);
    return connection;
  }

  giveBack(connection: Connection): void {
    this.idle.push(connection);
  }

  discard(connection: Connection): void {
    this.all.delete(connection);
    void connection.client.destroy();
  }

  /** A server that closes one connection unannounced, as uWSGI does after each answer, is closing the others too. */
  distrustKept(): void {
    this.noReuseUntil = performance.now() + NO_REUSE_MS;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.all].map(({ client }) => client.destroy()));
  }
}
