import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createRequire } from "node:module";
import type { Duplex } from "node:stream";
import { inspect } from "node:util";
import type { WebSocketServer } from "ws";
import { INLINE_LIMIT_BYTES } from "../../spec/limits.ts";
import { Capacity, MAX_CALLS_IN_FLIGHT } from "../core/capacity.ts";
import { Database } from "../core/database.ts";
import { Incoming } from "../core/incoming.ts";
import { log } from "../core/log.ts";
import { Presence } from "../core/presence.ts";
import { Refusal } from "../core/refusal.ts";
import { createServices, type Resources, type Services } from "../core/services.ts";
import type { AfterPass } from "../core/verifier.ts";
import { socketBudget } from "../descriptors.ts";
import { limitConnections } from "./connections.ts";
import { HttpExchange, sendRefusal } from "./http.ts";
import { listen } from "./listen.ts";
import { StreamAwareRequest } from "./request.ts";
import { STREAM_PATH, Subscription } from "./stream.ts";

const MCP_PATH = /^\/mcp(?:\?|$)/;
/** The other connections are for callers who are within their share, and for those being refused. */
const CALLS_PER_CONNECTION = 3 / 4;

/** Loaded on first use, since it would add a quarter to the time of each start. */
function loadSockets(): WebSocketServer {
  const ws: typeof import("ws") = createRequire(import.meta.url)("ws");
  return new ws.WebSocketServer({ noServer: true, maxPayload: INLINE_LIMIT_BYTES });
}

/** The protocol on one port, over one state directory. */
export class ReferenceServer {
  readonly database: Database;
  services: Services;
  readonly http = createServer({ IncomingMessage: StreamAwareRequest }, (request, response) =>
    this.handle(request, response),
  );
  private sockets?: WebSocketServer;
  private readonly presence: Presence;
  private readonly resources: Resources;
  /** Loaded on first use: the SDK takes longer to load than all the rest. */
  private mcp?: Promise<typeof import("./mcp.ts")>;

  constructor(
    stateDirectory: string,
    private readonly afterPass?: AfterPass,
  ) {
    this.database = new Database(stateDirectory);
    this.presence = new Presence(this.database.directory);
    const connections = socketBudget();
    this.resources = {
      database: this.database,
      processId: this.presence.id,
      incoming: new Incoming(this.database, this.presence),
      capacity: new Capacity(Math.min(MAX_CALLS_IN_FLIGHT, Math.floor(connections * CALLS_PER_CONNECTION))),
    };
    this.services = createServices(this.resources, afterPass);
    limitConnections(this.http, connections);
    this.http.on("upgrade", (request, socket, head) => this.upgrade(request, socket, head));
  }

  /** Loads what would be loaded on first use. An import that fails later, for want of descriptors, fails for good. */
  async preload(): Promise<void> {
    this.sockets ??= loadSockets();
    this.mcp ??= import("./mcp.ts");
    await this.mcp;
  }

  /** Clears up after processes that crashed, listens on loopback, and returns the URL. */
  async start(port = 0): Promise<string> {
    await this.database.commit(() => {
      const living = this.presence.enter();
      this.services.ledger.interruptAbandoned(living);
      this.resources.incoming.removeAbandoned(living);
    });
    return listen(this.http, port);
  }

  recreate(): void {
    this.services = createServices(this.resources, this.afterPass);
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
    const served = MCP_PATH.test(request.url ?? "")
      ? this.handleMcp(request, response)
      : new HttpExchange(this.services, request, response).serve();
    served.catch((error) => sendRefusal(response, Refusal.from(error)));
  }

  async handleMcp(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.mcp ??= import("./mcp.ts");
    await new (await this.mcp).McpExchange(this.services, request, response).serve();
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const runId = STREAM_PATH.exec(request.url ?? "")?.[1];
    try {
      this.sockets ??= loadSockets();
      this.sockets.handleUpgrade(request, socket, head, (client) =>
        new Subscription(this.services, client, runId).start(),
      );
    } catch (error) {
      log(inspect(error));
      socket.destroy();
    }
  }
}
