import { EventEmitter } from "node:events";
import type { OutgoingHttpHeaders } from "node:http";
import { Readable } from "node:stream";
import type { ReadableStream as NodeStream } from "node:stream/web";
import type { Incoming, Outgoing } from "../http.ts";

// The web's Request and Response, as the exchanges see Node's.

export function incomingOf(request: Request): Incoming {
  if (request.bodyUsed) throw new Error("The body was read already. Mount before any body parser.");
  const { pathname, search } = new URL(request.url);
  const body = request.body ? Readable.fromWeb(request.body as NodeStream) : Readable.from([]);
  const headers: Record<string, string> = Object.fromEntries([...(request.headers as unknown as Map<string, string>)]);
  // A body that nobody waits for may still break off.
  body.on("error", () => {});
  return Object.assign(body, { method: request.method, url: pathname + search, headers });
}

export class WebAnswer extends EventEmitter implements Outgoing {
  readonly response: Promise<Response>;
  destroyed = false;
  private status = 200;
  private readonly headers = new Headers();
  private respond = (_response: Response): void => {};
  private body?: ReadableStreamDefaultController<Uint8Array>;
  private onTaken?: () => void;

  constructor(private readonly hangUp: AbortSignal) {
    super();
    this.response = new Promise((resolve) => {
      this.respond = resolve;
    });
    if (hangUp.aborted) this.destroy();
    else hangUp.addEventListener("abort", this.destroy);
  }

  setHeader(name: string, value: string): void {
    this.headers.set(name, value);
  }

  writeHead(status: number, headers: OutgoingHttpHeaders): void {
    this.status = status;
    for (const [name, value] of Object.entries(headers)) this.setHeader(name, String(value));
  }

  /** The reader may keep what it is given, so it gets a copy. */
  write(block: Buffer, taken: () => void): void {
    if (!this.body) this.respond(new Response(this.newBody(), { status: this.status, headers: this.headers }));
    this.onTaken = taken;
    this.body?.enqueue(new Uint8Array(block));
  }

  end(text: string): void {
    this.hangUp.removeEventListener("abort", this.destroy);
    if (this.body) this.body.close();
    else this.respond(new Response(text || null, { status: this.status, headers: this.headers }));
  }

  /** A Response cannot break its connection, but its body can fail. One that has not begun says 503. */
  readonly destroy = (): void => {
    this.destroyed = true;
    this.hangUp.removeEventListener("abort", this.destroy);
    this.body?.error(new Error("The transfer was cut off."));
    this.respond(new Response(null, { status: 503 }));
    this.emit("close");
  };

  private newBody(): ReadableStream<Uint8Array> {
    return new ReadableStream({
      start: (controller) => {
        this.body = controller;
      },
      pull: () => this.onTaken?.(),
      cancel: this.destroy,
    });
  }
}
