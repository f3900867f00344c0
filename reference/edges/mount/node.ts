import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { logError } from "../../core/log.ts";
import { headersOf } from "../host.ts";

type Handler = (request: Request) => Response | Promise<Response>;

/** Serves a handler on the web's `Request` and `Response`, such as the MCP SDK's, from `node:http`. */
export function toNodeListener(handler: Handler): RequestListener {
  return (request, response) => {
    respond(handler, request, response).catch((error) => {
      if (response.destroyed) return;
      logError(error);
      if (response.headersSent) response.destroy();
      else response.writeHead(500).end();
    });
  };
}

async function respond(handler: Handler, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method = "GET", url = "/", headers } = request;
  const address = URL.parse(`http://${headers.host ?? "localhost"}${url}`);
  if (!address || method === "TRACE") return void response.writeHead(400).end();
  const hangUp = new AbortController();
  response.once("close", () => response.writableFinished || hangUp.abort());
  const body = method === "GET" || method === "HEAD" ? undefined : (Readable.toWeb(request) as ReadableStream);
  const init = { method, headers: headersOf(headers), body, duplex: "half", signal: hangUp.signal };
  const answer = await handler(new Request(address, init));
  response.writeHead(answer.status, [...answer.headers].flat());
  // An event stream may be silent for long, and its client waits for the headers.
  if (answer.headers.get("content-type")?.startsWith("text/event-stream")) response.flushHeaders();
  await pipeline((answer.body ?? []) as Iterable<Uint8Array>, response);
}
