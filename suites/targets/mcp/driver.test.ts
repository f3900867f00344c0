import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { outcomeOf } from "../../../spec/judges/history.ts";
import { MAX_RESPONSE_BYTES } from "../http.ts";
import { mcpDriver } from "./driver.ts";

const ENVELOPE = { run_id: "r", data: { schema_version: 1 } };
const SUCCESS = { result: { content: [], structuredContent: ENVELOPE } };
const EVENTS = { "content-type": "text/event-stream" };

type Answer = (response: ServerResponse, id: number, request: IncomingMessage) => unknown;

const json =
  (message: object): Answer =>
  (response, id) =>
    response.end(JSON.stringify({ id, ...message }));
const status =
  (code: number): Answer =>
  (response) =>
    response.writeHead(code).end("no");
const event = (message: object) => `data: ${JSON.stringify(message)}\r\n\r\n`;

/** A stateful server at /mcp/ that gives these answers to its calls and resumptions, in turn. */
async function serving(answers: Answer[], hello = json({ result: { protocolVersion: "2025-03-26" } })) {
  const seen: string[] = [];
  let sessions = 0;
  const server = createServer(async (request, response) => {
    if (request.url === "/") return response.end('{"name":"n","version":1,"max_artifact_bytes":1,"capabilities":[]}');
    if (request.url === "/mcp") return response.writeHead(307, { location: "/mcp/" }).end();
    const { id, method = request.method } = JSON.parse((await text(request)) || "{}");
    seen.push([method, request.headers["mcp-session-id"], request.headers.authorization].join(" "));
    if (method === "initialize") return hello(response.setHeader("mcp-session-id", `s${++sessions}`), id, request);
    return (["tools/call", "GET"].includes(method) ? answers.shift() : status(202))?.(response, id, request);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const driver = await mcpDriver({ url: `${url}/mcp`, control_url: url });
  onTestFinished(async () => {
    await driver.close?.();
    server.close().closeAllConnections();
  });
  return { seen, driver, call: (token = "a") => driver.call({ tool: "peek", token, input: {} }) };
}

test.each([
  ["invalid params", json({ error: { code: -32602, message: "" } }), "invalid_input"],
  ["isError with no envelope", json({ result: { isError: true, content: [] } }), "invalid_input"],
  ["status 413", status(413), "invalid_input"],
  ["status 401", status(401), "unauthenticated"],
  ["status 403", status(403), "scope_denied"],
  ["status 503", status(503), "unavailable"],
])("%s is a refusal with no run", async (_name, answer, code) => {
  const { call } = await serving([answer]);
  expect(await call()).toMatchObject({ body: { run_id: null, error: { code } }, isError: true });
});

test.each([
  ["an internal error", json({ error: { code: -32603, message: "" } })],
  ["a success with no envelope", json({ result: { content: [] } })],
  ["status 500", status(500)],
  [
    "a stream past the bound",
    (it: ServerResponse) => it.writeHead(200, EVENTS).write("x".repeat(MAX_RESPONSE_BYTES + 1)),
  ],
])("%s is no refusal", async (_name, answer) => {
  expect(outcomeOf(await (await serving([answer])).call())).toBe("garbage");
});

test.each([
  [403, "unauthenticated"],
  [503, "unavailable"],
  [400, "garbage"],
])("status %i to initialize is %s, and is not remembered", async (code, outcome) => {
  const { call, seen } = await serving([], status(code));
  expect([outcomeOf(await call()), outcomeOf(await call())]).toEqual([outcome, outcome]);
  expect(seen).toHaveLength(2);
});

test("the inline limit is left to apply to the envelope alone", async () => {
  const { call } = await serving([json({ result: { ...SUCCESS.result, content: ["x".repeat(20_000)] } })]);
  const { body, byteLength } = await call();
  expect([body, byteLength]).toEqual([ENVELOPE, undefined]);
});

test("the response is taken from among other events of a stream that stays open, and a ping is answered", async () => {
  const { call, seen } = await serving([
    (response, id) =>
      response.writeHead(200, EVENTS).write(`: hello\n\n${event({ id, method: "ping" })}${event({ id, ...SUCCESS })}`),
  ]);
  expect((await call()).body).toEqual(ENVELOPE);
  await expect.poll(() => seen).toContain("POST s1 Bearer a");
});

test("a stream that ends early is resumed from its last event, and without one it is no answer", async () => {
  let callId = 0;
  const { call } = await serving([
    (response, id) => {
      callId = id;
      response.writeHead(200, EVENTS).end("id: 7\nretry: 1\ndata:\n\n");
    },
    (response, _id, { headers }) =>
      response.writeHead(200, EVENTS).end(event({ id: headers["last-event-id"] === "7" && callId, ...SUCCESS })),
    (response) => response.writeHead(200, EVENTS).end(": nothing\n\n"),
  ]);
  expect((await call()).body).toEqual(ENVELOPE);
  await expect(call()).rejects.toThrow("ended without a response");
});

test("a call that names no revision moves to the new era where initialize is refused for it", async () => {
  const refusal = json({ error: { code: -32022, data: { supported: ["2026-07-28"] } } });
  const echo: Answer = (response, id, { headers }) =>
    json({ result: { structuredContent: { name: headers["mcp-name"] } } })(response, id, undefined);
  const { call, seen } = await serving([echo, echo], refusal);
  for (const _ of [1, 2]) expect((await call()).body).toEqual({ name: "peek" });
  expect(seen.map((it) => it.split(" ")[0])).toEqual(["initialize", "tools/call", "tools/call"]);
});

test("overload is not taken for an era that is not offered", async () => {
  const { driver } = await serving([], status(503));
  await expect(driver.mcpRevisions?.("a")).rejects.toMatchObject({ name: "ControlError", status: 503 });
});

test("each token has a session, which is opened anew when it is lost, and ended at the close", async () => {
  const { call, seen, driver } = await serving([json(SUCCESS), json(SUCCESS), status(404), json(SUCCESS)]);
  for (const token of ["a", "b", "a"]) expect((await call(token)).body).toEqual(ENVELOPE);
  await driver.close?.();
  const of = (method: string) => seen.filter((it) => it.startsWith(method)).map((it) => it.slice(method.length + 1));
  expect(of("tools/call")).toEqual(["s1 Bearer a", "s2 Bearer b", "s1 Bearer a", "s3 Bearer a"]);
  expect(of("DELETE").sort()).toEqual(["s2 Bearer b", "s3 Bearer a"]);
});
