import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { TOOL_PATHS } from "../../spec/protocol.ts";
import { served } from "../testing/served.ts";

test.for([
  ["huge", " ".repeat(2 ** 22), 413],
  ["deeply nested", "[".repeat(8000) + "]".repeat(8000), 400],
  ["not JSON", "<html>", 400],
  ["empty", "", 400],
])("a body that is %s is invalid input, and the server goes on", async ([, body, status]) => {
  const { post, peek } = await served();
  const response = await post(TOOL_PATHS.peek, body);
  expect(response.status).toBe(status);
  expect(await response.json()).toMatchObject({ run_id: null, error: { code: "invalid_input" } });
  expect(await peek()).toHaveProperty("data");
});

async function subscribe(url, token) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/v1/executions/stream`);
  await once(socket, "open");
  socket.send(JSON.stringify({ type: "authenticate", token }));
  return socket;
}

test("a stream carries stored events, then live ones", async () => {
  const { url, token, peek, recorded } = await served();
  await peek();
  const frames = [];
  (await subscribe(url, token)).on("message", (frame) => frames.push(JSON.parse(frame)));
  await peek();
  const expected = [{ type: "ready" }, ...recorded().map((event) => ({ type: "event", cursor: event.cursor, event }))];
  await expect.poll(() => frames, { timeout: 30_000 }).toEqual(expected);
});

test("a stream with an unknown token is closed with 1008", async () => {
  const { url } = await served();
  expect((await once(await subscribe(url, "wrong"), "close"))[0]).toBe(1008);
});

test.for(["h2c", "websocket"])(
  "a call that offers an upgrade to %s is answered, and so is the next",
  async (upgrade) => {
    const { url, token, handle } = await served();
    const headers = { authorization: `Bearer ${token}`, connection: "Upgrade, HTTP2-Settings", upgrade };
    for (const offset of [0, 1]) {
      const body = JSON.stringify({ schema_version: 1, ...handle, offset, length: 1 });
      const call = request(url + TOOL_PATHS.peek, { method: "POST", headers });
      call.write(body.slice(0, 10), () => setImmediate(() => call.end(body.slice(10))));
      const [response] = await once(call, "response");
      expect(await json(response)).toMatchObject({ data: { offset } });
    }
  },
);

test.for([
  ["POST", TOOL_PATHS.peek, "{}"],
  ["GET", "/v1/executions/events", undefined],
])("a 401 for %s %s names the scheme", async ([method, path, body]) => {
  const { status, headers } = await fetch((await served()).url + path, { method, body });
  expect([status, headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
});
