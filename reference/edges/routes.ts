import type { IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import type { Duplex } from "node:stream";
import type { WebSocketServer } from "ws";
import { INLINE_LIMIT_BYTES } from "../../spec/limits.ts";
import type { Core } from "../core/core.ts";
import { logError } from "../core/log.ts";
import type { Host } from "./host.ts";
import { HttpExchange, type Incoming, type Outgoing } from "./http.ts";
import { STREAM_PATH, Subscription } from "./stream.ts";
import { TRANSFER_PATH, TransferExchange } from "./transfer/exchange.ts";

const MCP_PATH = /^\/mcp(?:\?|$)/;

/** Loaded on first use, since it would add a quarter to the time of each start. */
function loadSockets(): WebSocketServer {
  const ws: typeof import("ws") = createRequire(import.meta.url)("ws");
  return new ws.WebSocketServer({ noServer: true, maxPayload: INLINE_LIMIT_BYTES });
}

/** Takes each request to its edge: HTTP, a transfer, MCP or WebSocket. */
export class Routes {
  private sockets?: WebSocketServer;
  /** Loaded on first use: the SDK takes longer to load than all the rest. */
  private mcp?: Promise<typeof import("./mcp.ts")>;

  constructor(
    private readonly core: Core,
    private readonly host?: Host,
  ) {}

  /** Loads what would be loaded on first use. An import that fails later, for want of descriptors, fails for good. */
  async preload(): Promise<void> {
    this.sockets ??= loadSockets();
    this.mcp ??= import("./mcp.ts");
    await this.mcp;
  }

  serve(request: Incoming, response: Outgoing): Promise<void> {
    const path = this.pathOf(request);
    if (MCP_PATH.test(path)) return this.serveMcp(request, response);
    const isTransfer = (request.method === "GET" || request.method === "HEAD") && TRANSFER_PATH.test(path);
    return new (isTransfer ? TransferExchange : HttpExchange)(this.core.services, request, response, this.host).serve();
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const runId = STREAM_PATH.exec(this.pathOf(request))?.[1];
    try {
      this.sockets ??= loadSockets();
      this.sockets.handleUpgrade(request, socket, head, (client) =>
        new Subscription(this.core.services, client, runId, this.host).start(),
      );
    } catch (error) {
      logError(error);
      socket.destroy();
    }
  }

  dropStreams(): void {
    for (const socket of this.sockets?.clients ?? []) socket.terminate();
  }

  private pathOf({ url = "" }: Incoming): string {
    return url.slice(this.host?.prefix.length);
  }

  private async serveMcp(request: Incoming, response: Outgoing): Promise<void> {
    this.mcp ??= import("./mcp.ts");
    await new (await this.mcp).McpExchange(this.core.services, request, response, this.host).serve();
  }
}
