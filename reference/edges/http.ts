import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Readable } from "node:stream";
import { INLINE_LIMIT_BYTES } from "../../spec/limits.ts";
import { STATUS_OF_CODE, TOOL_PATHS, TOOLS } from "../../spec/protocol.ts";
import type { Envelope } from "../../spec/schemas/calls.ts";
import { type Page, PageQuery } from "../../spec/schemas/ledger.ts";
import { Id } from "../../spec/schemas/values.ts";
import type { Credential } from "../core/access.ts";
import type { Services } from "../core/core.ts";
import { parseOrRefuse, Refusal } from "../core/refusal.ts";
import type { EventQuery } from "../core/storage.ts";
import { bearerToken, credentialOf, type Host, headersOf } from "./host.ts";

const TOOL_AT_PATH = new Map<string, (typeof TOOLS)[number]>(TOOLS.map((tool) => [TOOL_PATHS[tool], tool]));
const EVENTS_PATH = /^\/v1\/executions\/(?:([^/]+)\/)?events$/;
/** The filter is the reference's own: the spec leaves further parameters open. */
const FilteredQuery = PageQuery.extend({ artifact_id: Id.optional() });

/** The parts of Node's request and response that an exchange uses, which the web's can stand in for. */
export type Incoming = Readable &
  Pick<IncomingMessage, "method" | "url" | "headers"> & { socket?: { localPort?: number } };
export interface Outgoing {
  setHeader(name: string, value: string): unknown;
  writeHead(status: number, headers: OutgoingHttpHeaders): unknown;
  end(text: string): unknown;
  // The rest are for transfers.
  readonly destroyed: boolean;
  write(block: Buffer, taken: (error?: Error | null) => void): unknown;
  destroy(): unknown;
  once(event: "close", listener: () => void): unknown;
}

export function sendJson(response: Outgoing, status: number, text: string): void {
  const length = Buffer.byteLength(text);
  response.writeHead(status, {
    "content-type": "application/json",
    "content-length": length,
    "cache-control": "no-store",
    ...(status === 401 && { "www-authenticate": "Bearer" }),
  });
  response.end(text);
}

export function sendRefusal(response: ServerResponse, refusal: Refusal): void {
  if (response.headersSent) response.destroy();
  else sendJson(response, STATUS_OF_CODE[refusal.code], JSON.stringify(refusal.envelope(null)));
}

/** One HTTP request: a call, or a page of the ledger. */
export class HttpExchange<In extends Incoming = IncomingMessage, Out extends Outgoing = ServerResponse> {
  constructor(
    readonly services: Services,
    readonly request: In,
    readonly response: Out,
    readonly host?: Host,
  ) {}

  async serve(): Promise<void> {
    try {
      const body = await this.route();
      this.send("error" in body ? STATUS_OF_CODE[body.error.code] : 200, body);
    } catch (error) {
      const refusal = Refusal.from(error);
      this.send(refusal.status ?? STATUS_OF_CODE[refusal.code], refusal.envelope(null));
    }
  }

  async route(): Promise<Envelope | { data: Page }> {
    const { method, url = "" } = this.request;
    const [path = "", query] = url.slice(this.host?.prefix.length).split("?", 2);
    const tool = TOOL_AT_PATH.get(path);
    if (method === "POST" && tool) {
      return this.services.controller.call(tool, this.credential(), this.parse(await this.readBody()));
    }
    const events = EVENTS_PATH.exec(path);
    if (method === "GET" && events) return { data: await this.page(new URLSearchParams(query), events[1]) };
    throw new Refusal("invalid_input", `There is no route ${method} ${path}.`, 404);
  }

  token(): string | undefined {
    return bearerToken(this.request.headers.authorization);
  }

  credential(): Credential {
    const token = this.token();
    return this.host ? credentialOf(this.host, { token, headers: headersOf(this.request.headers) }) : token;
  }

  /** Refuses as soon as the limit is passed, and drops the rest as it comes. */
  readBody(): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      if (this.request.readableEnded) throw new Error("The body was read already. Mount before any body parser.");
      const chunks: Buffer[] = [];
      let length = 0;
      this.request.on("data", (chunk: Buffer) => {
        length += chunk.length;
        if (length <= INLINE_LIMIT_BYTES) chunks.push(chunk);
        else reject(new Refusal("invalid_input", `A body holds at most ${INLINE_LIMIT_BYTES} bytes.`, 413));
      });
      this.request.on("end", () => resolve(Buffer.concat(chunks)));
      this.request.on("error", () => reject(new Refusal("invalid_input", "The body broke off.")));
    });
  }

  parse(body: Buffer): unknown {
    try {
      return JSON.parse(body.toString());
    } catch (error) {
      throw new Refusal("invalid_input", `The body is not JSON: ${(error as Error).message}`);
    }
  }

  async page(parameters: URLSearchParams, runId?: string): Promise<Page> {
    const { access, ledger } = this.services;
    const caller = await access.authenticate(this.credential());
    const page = await ledger.page(caller.workspace, this.pageQuery(parameters), runId);
    // After the read, so that another process cannot withdraw the grant and add an event in between.
    await access.admit(caller);
    return page;
  }

  pageQuery(parameters: URLSearchParams): EventQuery {
    const entries = [...parameters].map(([name, text]) => [name, /^\d+$/.test(text) ? Number(text) : text]);
    return parseOrRefuse(FilteredQuery, Object.fromEntries(entries));
  }

  send(status: number, body: object): void {
    sendJson(this.response, status, this.encode(body));
  }

  encode(body: object): string {
    return JSON.stringify(body);
  }
}
