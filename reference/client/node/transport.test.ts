import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../edges/listen.ts";
import { fetchTransport } from "../transport.ts";
import { nodeTransport } from "./transport.ts";

async function ask(answer, signal?: AbortSignal, transport = nodeTransport) {
  const server = createServer((_, response) => answer(response));
  onTestFinished(() => server.close().closeAllConnections());
  return transport(await listen(server, 0), { method: "GET", headers: {}, signal });
}

test("an answer that is cut short is no answer", async () => {
  await expect(ask((response) => response.write("{", () => response.destroy()))).rejects.toThrow("aborted");
});

test.for([nodeTransport, fetchTransport])("an answer is not held past its limit: %#", async (transport) => {
  await expect(ask((response) => response.write(Buffer.alloc(2 ** 21)), undefined, transport)).rejects.toThrow(
    "ran past",
  );
});

test("an abort ends a call that is waiting", async () => {
  const controller = new AbortController();
  await expect(ask(() => controller.abort(new Error("enough")), controller.signal)).rejects.toThrow("enough");
});
