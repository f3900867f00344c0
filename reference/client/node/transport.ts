import http, { type ClientRequest } from "node:http";
import { socketBudget } from "../../descriptors.ts";
import { MAX_ANSWER_BYTES, type Request, type Transport, tooLong } from "../transport.ts";

// Calls past the budget wait for a connection, which leaves descriptors for the output.
const pooled = { keepAlive: true, maxSockets: socketBudget(), maxFreeSockets: Number.POSITIVE_INFINITY };
const plainAgent = new http.Agent(pooled);
let secureAgent: http.Agent | undefined;

function send(url: string, { body, signal, ...options }: Request): ClientRequest {
  // TLS takes time to load, and a local server needs none.
  if (url.startsWith("https:")) secureAgent ??= new (process.getBuiltinModule("node:https").Agent)(pooled);
  const request = http.request(url, { ...options, agent: url.startsWith("https:") ? secureAgent : plainAgent });
  // Cheaper than the `signal` option, and each call has a signal of its own.
  signal?.addEventListener("abort", () => request.destroy(signal.reason));
  return request.end(body);
}

/** Several times as quick as `fetch`. A connection for each call, since behind a pipelined one the others would wait. */
export const nodeTransport: Transport = (url, options) =>
  new Promise((resolve, reject) => {
    const request = send(url, options);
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
    send(url, options)
      .on("error", reject)
      .on("response", (body) => {
        resolve({ status: body.statusCode ?? 0, header: (name) => body.headers[name]?.toString(), body });
      });
  });
