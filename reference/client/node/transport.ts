import http, { type ClientRequest, type RequestOptions } from "node:http";
import { socketBudget } from "../../descriptors.ts";
import { MAX_ANSWER_BYTES, type Request, type Transport, tooLong } from "../transport.ts";
import { DirectBody } from "./direct-body.ts";

// Calls past the budget wait for a connection, which leaves descriptors for the output.
const pooled = { keepAlive: true, maxSockets: socketBudget(), maxFreeSockets: Number.POSITIVE_INFINITY };
const plainAgent = new http.Agent(pooled);
let secureAgent: http.Agent | undefined;

function overTls(): RequestOptions {
  // TLS takes time to load, and a local server needs none.
  secureAgent ??= new (process.getBuiltinModule("node:https").Agent)(pooled);
  return { agent: secureAgent };
}

function send(url: string, { body, signal, ...options }: Request, ifPlain: RequestOptions): ClientRequest {
  const request = http.request(url, { ...options, ...(url.startsWith("https:") ? overTls() : ifPlain) });
  // Cheaper than the `signal` option, and each call has a signal of its own.
  signal?.addEventListener("abort", () => request.destroy(signal.reason));
  return request.end(body);
}

/** Several times as quick as `fetch`. A connection for each call, since behind a pipelined one the others would wait. */
export const nodeTransport: Transport = (url, options) =>
  new Promise((resolve, reject) => {
    const request = send(url, options, { agent: plainAgent });
    request.on("error", reject).on("response", (response) => {
      const chunks: Buffer[] = [];
      let length = 0;
      response.on("error", reject).on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        length += chunk.length;
        if (length > MAX_ANSWER_BYTES) request.destroy(tooLong());
      });
      // Emptied at once: a call that waited is collected late, and would keep its chunks until then.
      const text = (): string => Buffer.concat(chunks.splice(0)).toString();
      response.on("end", () => resolve({ status: response.statusCode ?? 0, text: text() }));
    });
  });

nodeTransport.stream = (url, options) =>
  new Promise((resolve, reject) => {
    const direct = new DirectBody();
    send(url, options, { createConnection: direct.createConnection, defaultPort: 80 })
      .on("error", reject)
      .on("response", (response) => {
        const { statusCode = 0, headers } = response;
        resolve({ status: statusCode, header: (name) => headers[name]?.toString(), body: direct.of(response) });
      });
  });
