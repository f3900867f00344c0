import { randomUUID } from "node:crypto";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { TOOLS } from "../../spec/protocol.ts";
import { served } from "../testing/served.ts";

const INFO = { name: "test", version: "1" };
const PINNED = "2026-07-28";
const CLIENTS = {
  "version 1": () => [new OldClient(INFO), OldTransport],
  "version 2 in the old era": () => [new Client(INFO), StreamableHTTPClientTransport],
  [PINNED]: () => [new Client(INFO, { versionNegotiation: { mode: { pin: PINNED } } }), StreamableHTTPClientTransport],
};

async function connect({ url, token }, kind = "version 1") {
  const [client, Transport] = CLIENTS[kind]();
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new Transport(new URL("/mcp", url), { requestInit }));
  onTestFinished(() => client.close());
  // From here on the client holds every result to its tool's output schema.
  const { tools } = await client.listTools();
  const call = (name, input) => client.callTool({ name, arguments: { schema_version: 1, ...input } });
  return { client, tools, call };
}

test.each(Object.keys(CLIENTS))(
  "the official client (%s) reads an artifact, and the ledger has its runs",
  async (kind) => {
    const world = await served();
    const { tools, call } = await connect(world, kind);
    expect(tools.map(({ name }) => name)).toEqual(["read_output", "search_output", ...TOOLS]);
    const pins = { lease_id: randomUUID(), artifact_sha256: world.handle.artifact_sha256 };

    const opened = await call("open_read", { ...pins, ...world.handle, ttl_seconds: 60 });
    const reads = await Promise.all(
      [0, 1, 2, 3].map((i) => call("read_range", { ...pins, offset: i * 8192, length: 8192 })),
    );
    const closed = await call("close_read", pins);

    const chunks = reads.map((read) => Buffer.from(read.structuredContent.data.data_base64, "base64"));
    expect(Buffer.concat(chunks).equals(world.bytes)).toBe(true);
    expect(JSON.parse(closed.content[0].text)).toEqual(closed.structuredContent);
    const completed = world.recorded().filter(({ stage }) => stage === "completed");
    expect(completed.map(({ run_id }) => run_id).sort()).toEqual(
      [opened, ...reads, closed].map((result) => result.structuredContent.run_id).sort(),
    );
  },
);

test("a failure is an envelope that passes the output schema", async () => {
  const world = await served();
  const { call } = await connect(world);
  const peek = (change) => call("peek", { ...world.handle, offset: 0, length: 1, ...change });
  const failure = (code) => ({ isError: true, structuredContent: { error: { code } } });
  expect(await peek({ artifact_id: randomUUID() })).toMatchObject(failure("scope_denied"));
  expect(await peek({ more: 1 })).toMatchObject(failure("invalid_input"));
  await expect(call("other", {})).rejects.toThrow("The tools are");
});

test("a run ends though its caller hangs up in the new era", async () => {
  let release: (() => void) | undefined;
  const world = await served(100, () => new Promise<void>((resolve) => (release = resolve)));
  const { client } = await connect(world, PINNED);
  const hangUp = new AbortController();
  let closed = false;
  world.server.http.once("request", (_request, response) => response.once("close", () => (closed = true)));
  const input = { schema_version: 1, ...world.handle, offset: 0, length: 1 };
  const calling = client.callTool({ name: "peek", arguments: input }, { signal: hangUp.signal });
  await expect.poll(() => release).toBeDefined();
  hangUp.abort();
  await expect(calling).rejects.toThrow();
  await expect.poll(() => closed).toBe(true);
  release?.();
  const ended = () => world.recorded().flatMap(({ stage, tool }) => (stage === "completed" ? [tool] : []));
  await expect.poll(ended).toEqual(["open_read", "read_range", "close_read", "peek"]);
});

test("a subscription is refused, and not left waiting", async () => {
  const { client } = await connect(await served(), PINNED);
  await expect(client.listen({ toolsListChanged: true })).rejects.toThrow("limit");
});

test("an unknown token, a huge body and a body that is not JSON are refused", async () => {
  const { url, post } = await served();
  await expect(connect({ url, token: "wrong" })).rejects.toMatchObject({ code: 401 });
  expect((await post("/mcp", " ".repeat(100_000))).status).toBe(413);
  expect((await post("/mcp", "{")).status).toBe(400);
});
