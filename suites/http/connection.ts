import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { VERSION } from "../../spec/installation.ts";
import type { HttpRequest, HttpResponse } from "../../spec/judges/http/exchange.ts";
import { ResponseReader } from "../../spec/judges/http/response-reader.ts";

/** Content after the end of a message shows only if the harness waits for the close that the server has announced. */
const CLOSE_WAIT_MS = 250;

/** Where a file is. Both parts may hold credentials. */
export interface Address {
  url: URL;
  headers: Record<string, string>;
}

export interface Limits {
  silenceMs: number;
  wholeMs: number;
  /** The harness hangs up once it has more content than this. */
  mostBytes: number;
  /** Runs once the content has begun, while the harness reads nothing. */
  meanwhile?(): Promise<void>;
}

export interface Outcome {
  response?: HttpResponse;
  fault?: { kind: "unreachable" | "broken" | "late" | "malformed"; detail: string };
}

function open({ protocol, hostname, port }: URL): Socket {
  const host = hostname.replace(/^\[|\]$/g, "");
  return protocol === "https:"
    ? connectTls({ host, port: Number(port || 443), servername: isIP(host) ? undefined : host })
    : connect({ host, port: Number(port || 80) });
}

function headOf({ url, headers }: Address, { method, fields }: HttpRequest, keep: boolean): string {
  const own = { Host: url.host, "User-Agent": `rangecheck/${VERSION}`, Accept: "*/*" };
  const all = Object.entries({ ...own, ...headers, ...fields, Connection: keep ? "keep-alive" : "close" });
  const lines = new Map(all.map(([name, value]) => [name.toLowerCase(), `${name}: ${value}`]));
  return [`${method} ${url.pathname}${url.search} HTTP/1.1`, ...lines.values(), "", ""].join("\r\n");
}

/** Carries one request, or with `keep` one after another for as long as the server allows. */
export class Connection {
  private socket?: Socket;

  constructor(private readonly keep = false) {}

  async exchange(address: Address, request: HttpRequest, limits: Limits, signal?: AbortSignal): Promise<Outcome> {
    signal?.throwIfAborted();
    let connected = this.socket?.writable ?? false;
    if (!connected) this.socket = undefined;
    this.socket ??= open(address.url).on("error", () => {});
    const { socket } = this;
    const reader = new ResponseReader(request.method);
    const { promise, resolve, reject } = withResolvers<Outcome["fault"]>();
    const late = (detail: string) => () => resolve({ kind: "late", detail });
    const timers = [setTimeout(late(`it had not ended after ${limits.wholeMs / 1000} s`), limits.wholeMs)];
    const isClosing = (): boolean => /close/i.test(reader.fields?.get("connection") ?? "");
    let { meanwhile } = limits;
    let paused: Promise<unknown> | undefined;

    const listeners = {
      [address.url.protocol === "https:" ? "secureConnect" : "connect"]: () => {
        connected = true;
      },
      data: (bytes: Buffer) => {
        const wasDone = reader.done;
        reader.push(bytes);
        if (reader.malformed) return resolve({ kind: "malformed", detail: reader.malformed });
        if (meanwhile && reader.contentBytes > 0) {
          socket.pause().setTimeout(0);
          paused = meanwhile().then(() => socket.setTimeout(limits.silenceMs).resume(), reject);
          meanwhile = undefined;
        }
        if (reader.done ? !isClosing() : reader.contentBytes > limits.mostBytes) resolve(undefined);
        else if (reader.done && !wasDone) timers.push(setTimeout(() => resolve(undefined), CLOSE_WAIT_MS));
      },
      end: () => {
        reader.end();
        resolve({ kind: "broken", detail: "the server closed the connection" });
      },
      error: ({ code, message }: NodeJS.ErrnoException) =>
        resolve({ kind: connected ? "broken" : "unreachable", detail: code ?? message }),
      timeout: late(`nothing came for ${limits.silenceMs / 1000} s`),
    };
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    for (const [event, listener] of Object.entries(listeners)) socket.on(event, listener);
    socket.setTimeout(limits.silenceMs).write(headOf(address, request, this.keep), "latin1");
    try {
      const fault = await promise;
      await paused;
      return { response: reader.response(), fault: reader.done ? undefined : fault };
    } finally {
      for (const timer of timers) clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      for (const [event, listener] of Object.entries(listeners)) socket.off(event, listener);
      if (!this.keep || !reader.done || isClosing()) this.close();
    }
  }

  close(): void {
    this.socket?.destroy();
  }
}

/** `Promise.withResolvers`, which Node 20 lacks. */
function withResolvers<Value>(): { promise: Promise<Value>; resolve(value: Value): void; reject(why: unknown): void } {
  let settle = { resolve(_value: Value): void {}, reject(_why: unknown): void {} };
  const promise = new Promise<Value>((resolve, reject) => {
    settle = { resolve, reject };
  });
  return { promise, ...settle };
}
