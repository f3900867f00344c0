import { Readable, type Transform } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Reply } from "../../spec/judges/history.ts";
import { Connections, KeptConnectionClosed } from "./connections.ts";

/** Far above a lawful page of 200 events. A longer body is cut off here, and its connection dropped. */
export const MAX_RESPONSE_BYTES = 4 * 2 ** 20;

/** The harness sends no Accept-Encoding, which leaves the coding to the server. */
const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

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
  private readonly connections: Connections;
  private readonly prefix: string;

  constructor(readonly url: string) {
    const { origin, pathname } = new URL(url);
    this.prefix = pathname.replace(/\/$/, "");
    this.connections = new Connections(origin);
  }

  async send(request: HttpRequest): Promise<HttpReply> {
    // undici frees a connection at the end of the turn in which it was answered.
    await nextTurn();
    return new Promise((resolve, reject) => this.dispatch(request, resolve, reject));
  }

  close(): Promise<void> {
    return this.connections.close();
  }

  private dispatch(request: HttpRequest, resolve: (reply: HttpReply) => void, reject: (error: Error) => void): void {
    const { method, path, headers, body, last, signal, maxBytes = MAX_RESPONSE_BYTES, onData } = request;
    const { connections } = this;
    const connection = connections.take();
    const chunks: Buffer[] = [];
    let head: Pick<HttpReply, "status" | "headers"> = { status: 0, headers: {} };
    let decoder: Transform | undefined;
    let byteLength = 0;
    let abort = (_reason: Error): void => {};
    const finish = (): void => {
      const text = Buffer.concat(chunks).toString();
      const date = Date.parse(String(head.headers.date)) || undefined;
      const contentType = String(head.headers["content-type"] ?? "");
      resolve({ ...head, text, byteLength, date, contentType, body: parseJson(text) });
    };
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      onData?.(chunk, head);
      byteLength += chunk.length;
      if (byteLength <= maxBytes) return;
      finish();
      abort(new Error("the response is too long"));
      decoder?.destroy();
    };
    const payload = typeof body === "object" && Symbol.asyncIterator in body ? Readable.from(body) : body;
    connection.client.dispatch(
      { method, path: this.prefix + path, headers, body: payload, reset: last },
      {
        onRequestStart(controller) {
          abort = (reason) => controller.abort(reason);
          if (signal?.aborted) abort(signal.reason);
          else signal?.addEventListener("abort", () => abort(signal.reason));
        },
        onResponseStart(_controller, status, received) {
          head = { status, headers: received };
          decoder = DECODERS.get(String(received["content-encoding"]).toLowerCase())?.();
          // What cannot be decoded is judged as far as it came.
          decoder?.on("data", take).on("end", finish).on("error", finish);
        },
        onResponseData: (_controller, chunk) => void (decoder ? decoder.write(chunk) : take(chunk)),
        onResponseEnd() {
          connection.used = true;
          connections.giveBack(connection);
          if (decoder) decoder.end();
          else finish();
        },
        onResponseError(_controller, error) {
          const closedMeanwhile = connection.used && head.status === 0 && !signal?.aborted;
          if (closedMeanwhile) connections.distrustKept();
          connections.discard(connection);
          decoder?.destroy();
          reject(closedMeanwhile ? new KeptConnectionClosed(error.message, { cause: error }) : error);
        },
      },
    );
  }
}
