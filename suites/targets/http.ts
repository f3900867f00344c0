import { Readable } from "node:stream";
import { type Dispatcher, Pool } from "undici";
import type { Reply } from "../../spec/judges/history.ts";
import { redial } from "./redial.ts";

/** Far above a lawful page of 200 events. A longer body is cut off here, and its connection dropped. */
export const MAX_RESPONSE_BYTES = 4 * 2 ** 20;
/** Shorter than the idle time after which common servers hang up. */
const KEEP_ALIVE_MS = 1_500;

export interface HttpRequest {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array | AsyncIterable<Uint8Array>;
  /** Close the connection afterwards, since the server may leave part of the body unread. */
  last?: boolean;
  signal?: AbortSignal;
  /** In place of MAX_RESPONSE_BYTES. */
  maxBytes?: number;
  /** Sees the response as it arrives. */
  onData?(chunk: Buffer, head: Pick<HttpReply, "status" | "headers">): void;
}

export type HttpReply = Reply & {
  status: number;
  text: string;
  headers: Record<string, string | string[] | undefined>;
};

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Requests to one base URL over kept connections. It sets no time limit: callers bound each wait. */
export class HttpClient {
  private readonly pool: Pool;
  private readonly prefix: string;

  constructor(readonly url: string) {
    const { origin, pathname } = new URL(url);
    this.prefix = pathname.replace(/\/$/, "");
    const waits = { headersTimeout: 0, bodyTimeout: 0 };
    this.pool = new Pool(origin, { ...waits, connect: redial, keepAliveTimeout: KEEP_ALIVE_MS });
  }

  send({ method, path, headers, body, last, signal, maxBytes, onData }: HttpRequest): Promise<HttpReply> {
    const payload = typeof body === "object" && Symbol.asyncIterator in body ? Readable.from(body) : body;
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let head: Pick<HttpReply, "status" | "headers"> = { status: 0, headers: {} };
      let byteLength = 0;
      const finish = (): void => {
        const text = Buffer.concat(chunks).toString();
        const date = Date.parse(String(head.headers.date)) || undefined;
        resolve({ status: head.status, headers: head.headers, text, byteLength, date, body: parseJson(text) });
      };
      const handler: Dispatcher.DispatchHandler = {
        onRequestStart(controller) {
          if (signal?.aborted) controller.abort(signal.reason);
          else signal?.addEventListener("abort", () => controller.abort(signal.reason));
        },
        onResponseStart(_controller, status, headers) {
          head = { status, headers };
        },
        onResponseData(controller, chunk) {
          chunks.push(chunk);
          onData?.(chunk, head);
          byteLength += chunk.length;
          if (byteLength <= (maxBytes ?? MAX_RESPONSE_BYTES)) return;
          finish();
          controller.abort(new Error("the response is too long"));
        },
        onResponseEnd: finish,
        onResponseError: (_controller, error) => reject(error),
      };
      // undici frees a connection at the end of the turn in which it was answered. Any sooner, this would open another.
      setImmediate(() =>
        this.pool.dispatch({ method, path: this.prefix + path, headers, body: payload, reset: last }, handler),
      );
    });
  }

  close(): Promise<void> {
    return this.pool.destroy();
  }
}
