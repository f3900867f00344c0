import http from "node:http";
import https from "node:https";
import { socketBudget } from "../../descriptors.ts";
import { MAX_ANSWER_BYTES, type Transport, tooLong } from "../transport.ts";

// Calls past the budget wait for a connection, which leaves descriptors for the output.
const pooled = { keepAlive: true, maxSockets: socketBudget(), maxFreeSockets: Number.POSITIVE_INFINITY };
const agents = { http: new http.Agent(pooled), https: new https.Agent(pooled) };

/** Several times as quick as `fetch`. A connection for each call, since behind a pipelined one the others would wait. */
export const nodeTransport: Transport = (url, { body, signal, ...options }) =>
  new Promise((resolve, reject) => {
    const request = url.startsWith("https:")
      ? https.request(url, { ...options, agent: agents.https })
      : http.request(url, { ...options, agent: agents.http });
    // Cheaper than the `signal` option, and each call has a signal of its own.
    signal?.addEventListener("abort", () => request.destroy(signal.reason));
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
    request.end(body);
  });
