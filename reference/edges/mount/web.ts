import type { OutgoingHttpHeaders } from "node:http";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import type { Incoming, Outgoing } from "../http.ts";

// The web's Request and Response, as the exchanges see Node's.

export function incomingOf(request: Request): Incoming {
  if (request.bodyUsed) throw new Error("The body was read already. Mount before any body parser.");
  const { pathname, search } = new URL(request.url);
  const body = request.body ? Readable.fromWeb(request.body as ReadableStream) : Readable.from([]);
  const headers: Record<string, string> = Object.fromEntries([...(request.headers as unknown as Map<string, string>)]);
  // A body that nobody waits for may still break off.
  body.on("error", () => {});
  return Object.assign(body, { method: request.method, url: pathname + search, headers });
}

export class WebAnswer implements Outgoing {
  response?: Response;
  private status = 200;
  private readonly headers = new Headers();

  setHeader(name: string, value: string): void {
    this.headers.set(name, value);
  }

  writeHead(status: number, headers: OutgoingHttpHeaders): void {
    this.status = status;
    for (const [name, value] of Object.entries(headers)) this.setHeader(name, String(value));
  }

  end(text: string): void {
    this.response = new Response(text || null, { status: this.status, headers: this.headers });
  }
}
