import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { WebSocket } from "ws";
import { INLINE_LIMIT_BYTES } from "../../spec/limits.ts";
import { ledgerPath, TOOL_PATHS, transferPath } from "../../spec/protocol.ts";
import type { ReadyLine } from "../../spec/schemas/control.ts";
import { controlApi } from "./control-api.ts";
import { download } from "./download.ts";
import type { Driver, StreamListener, StreamSocket } from "./driver.ts";
import { HttpClient, MAX_RESPONSE_BYTES } from "./http.ts";

/** Long enough for the server to read the first piece of a body by itself. */
const BETWEEN_PIECES_MS = 5;

export const bearer = (token: string | undefined): Record<string, string> =>
  token === undefined ? {} : { authorization: `Bearer ${token}` };

async function* inTwoPieces(bytes: Uint8Array): AsyncIterable<Uint8Array> {
  yield bytes.subarray(0, bytes.length >> 1);
  await delay(BETWEEN_PIECES_MS);
  yield bytes.subarray(bytes.length >> 1);
}

async function openStream(url: string, listener: StreamListener): Promise<StreamSocket> {
  const socket = new WebSocket(url, { perMessageDeflate: false, maxPayload: MAX_RESPONSE_BYTES, autoPong: false });
  socket.on("message", (frame, binary) => listener.frame(frame.toString(), binary));
  // ws would hang up on a server whose pings outrun the pongs. RFC 6455 lets a client answer only the latest.
  let latestPing: Buffer | undefined;
  socket.on("ping", (data) => {
    if (!latestPing) {
      setImmediate(() => {
        socket.pong(latestPing);
        latestPing = undefined;
      });
    }
    latestPing = data;
  });
  // Each error is followed by a close, with code 1006.
  socket.on("error", () => {});
  await once(socket, "open");
  socket.on("close", (code) => listener.closed(code));
  return {
    send: (text) => socket.send(text),
    pause: () => socket.pause(),
    resume: () => socket.resume(),
    close: () => socket.terminate(),
  };
}

/** The driver for the spec's own HTTP binding. */
export async function httpDriver({ url, control_url }: ReadyLine): Promise<Driver> {
  const control = await controlApi(control_url);
  const client = new HttpClient(url);
  const reserved = new WeakMap<AbortSignal, HttpClient>();
  function reservedFor(connection: AbortSignal): HttpClient {
    const own = reserved.get(connection) ?? new HttpClient(url);
    if (!reserved.has(connection)) connection.addEventListener("abort", () => void own.close());
    reserved.set(connection, own);
    return own;
  }
  const headersFor = (token: string | undefined): Record<string, string> => ({
    "content-type": "application/json",
    ...bearer(token),
  });
  return {
    ...control,
    call: ({ tool, token, input, signal }) =>
      client.send({
        method: "POST",
        path: TOOL_PATHS[tool],
        headers: headersFor(token),
        body: JSON.stringify(input),
        signal,
      }),
    post: ({ tool, token }, { bytes, framing, connection }) =>
      (connection ? reservedFor(connection) : client).send({
        method: "POST",
        path: TOOL_PATHS[tool],
        headers: { ...headersFor(token), ...(framing === "pieces" && { "content-length": String(bytes.length) }) },
        body: framing === "whole" ? bytes : inTwoPieces(bytes),
        last: !connection && (framing === "chunked" || bytes.length > INLINE_LIMIT_BYTES),
      }),
    page(token, query, runId) {
      const search = String(new URLSearchParams(query));
      return client.send({
        method: "GET",
        path: ledgerPath("events", runId) + (search && `?${search}`),
        headers: bearer(token),
      });
    },
    transfer: ({ token, leaseId, headers, signal }) =>
      download(new URL(url.replace(/\/$/, "") + transferPath(leaseId)), { ...headers, ...bearer(token) }, signal),
    stream: (listener, runId) => openStream(url.replace(/\/$/, "") + ledgerPath("stream", runId), listener),
    async close() {
      await Promise.all([client.close(), control.close?.()]);
    },
  };
}
