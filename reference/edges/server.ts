import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { MAX_CALLS_IN_FLIGHT } from "../core/capacity.ts";
import { Core, type Services } from "../core/core.ts";
import { Refusal } from "../core/refusal.ts";
import type { Storage } from "../core/storage.ts";
import { socketBudget } from "../descriptors.ts";
import { limitConnections } from "./connections.ts";
import { sendRefusal } from "./http.ts";
import { listen } from "./listen.ts";
import { StreamAwareRequest } from "./request.ts";
import { Routes } from "./routes.ts";

/** The other connections are for callers who are within their share, and for those being refused. */
const CALLS_PER_CONNECTION = 3 / 4;

/** The protocol on a port of its own, with tokens of its own. */
export class ReferenceServer {
  readonly core: Core;
  readonly routes: Routes;
  readonly http = createServer({ IncomingMessage: StreamAwareRequest }, (request, response) =>
    this.handle(request, response),
  );

  constructor(storage: Storage) {
    const connections = socketBudget();
    this.core = new Core(storage, Math.min(MAX_CALLS_IN_FLIGHT, Math.floor(connections * CALLS_PER_CONNECTION)));
    this.routes = new Routes(this.core);
    limitConnections(this.http, connections);
    this.http.on("upgrade", (request, socket, head) => this.routes.upgrade(request, socket, head));
  }

  get services(): Services {
    return this.core.services;
  }

  /** Clears up after processes that crashed, listens on loopback, and returns the URL. */
  async start(port = 0): Promise<string> {
    await this.core.start();
    return listen(this.http, port);
  }

  /** Drops all connections. Calls that this cuts off are ended by the next start, and transfers now. */
  stop(): Promise<void> {
    this.http.close();
    this.http.closeAllConnections();
    this.routes.dropStreams();
    return this.core.close();
  }

  handle(request: IncomingMessage, response: ServerResponse): void {
    this.routes.serve(request, response).catch((error) => sendRefusal(response, Refusal.from(error)));
  }
}
