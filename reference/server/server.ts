import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createRequire } from "node:module";
import type { Duplex } from "node:stream";
import type { WebSocketServer } from "ws";
import { INLINE_LIMIT_BYTES } from "../../spec/limits.ts";
import { Database } from "../core/database.ts";
import { Presence } from "../core/presence.ts";
import { createServices, type Services } from "../core/services.ts";
import type { AfterPass } from "../core/verifier.ts";
import { HttpExchange } from "./http.ts";
import { listen } from "./listen.ts";
import { STREAM_PATH, Subscription } from "./stream.ts";

const MCP_PATH = /^\/mcp(?:\?|$)/;

/** Loaded on first use, since it would add a quarter to the time of each start. */
function loadSockets(): WebSocketServer {
  const ws: typeof import("ws") = createRequire(import.meta.url)("ws");
  return new ws.WebSocketServer({ noServer: true, maxPayload: INLINE_LIMIT_BYTES });
}

/** The protocol on one port, over one state directory. */
export class ReferenceServer {
  readonly database: Database;
  services: Services;
  readonly http = createServer((request, response) => this.handle(request, response));
  private sockets?: WebSocketServer;
  private readonly presence: Presence;
  /** Loaded on first use: the SDK takes longer to load than all the rest. */
  private mcp?: Promise<typeof import("./mcp.ts")>;

  constructor(
    stateDirectory: string,
    private readonly afterPass?: AfterPass,
  ) {
    this.database = new Database(stateDirectory);
    this.presence = new Presence(this.database.directory);
    this.services = createServices(this.database, this.presence.id, afterPass);
    this.http.on("upgrade", (request, socket, head) => this.upgrade(request, socket, head));
  }

  /** Ends the runs that a crash cut off, listens on loopback, and returns the URL. */
  async start(port = 0): Promise<string> {
    await this.database.commit(() => this.services.ledger.interruptAbandoned(this.presence.enter()));
    return listen(this.http, port);
  }

  recreate(): void {
    this.services = createServices(this.database, this.presence.id, this.afterPass);
  }

  /** Drops all connections. Runs that this cuts off are ended by the next start. */
  stop(): void {
    this.http.close();
    this.http.closeAllConnections();
    for (const socket of this.sockets?.clients ?? []) socket.terminate();
    this.database.close();
    this.presence.leave();
  }

  handle(request: IncomingMessage, response: ServerResponse): void {
    if (MCP_PATH.test(request.url ?? "")) void this.handleMcp(request, response);
    else void new HttpExchange(this.services, request, response).serve();
  }

  async handleMcp(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.mcp ??= import("./mcp.ts");
    await new (await this.mcp).McpExchange(this.services, request, response).serve();
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const route = STREAM_PATH.exec(request.url ?? "");
    if (!route) return void socket.destroy();
    this.sockets ??= loadSockets();
    this.sockets.handleUpgrade(request, socket, head, (client) =>
      new Subscription(this.services, client, route[1]).start(),
    );
  }
}
