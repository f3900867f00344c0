import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { LedgerEvent } from "../../../spec/schemas/ledger.ts";
import { download, events, Pieces } from "../../client/index.ts";
import { Outputs, toNodeListener } from "../../index.ts";
import { collect, scratch } from "../../testing/served.ts";
import { uuidOf } from "../host.ts";
import { listen } from "../listen.ts";

const ALICE = { workspace: "acme", principal: "auth0|123" };
const TEXT = "€".repeat(10_000);

async function hosting(
  adapter = "node",
  identify = ({ token }) => ({ alice: ALICE, bob: { workspace: "other", principal: "bob" } })[token],
) {
  const directory = scratch();
  const outputs = new Outputs(directory);
  const mounted = await outputs.mount({ prefix: "/api/outputs/", identify });
  const listener =
    adapter === "web"
      ? toNodeListener(mounted.fetch)
      : (request, response) => mounted.handle(request, response) || response.writeHead(404).end();
  const http = createServer(listener).on("upgrade", (...args) => mounted.upgrade(...args) || args[1].destroy());
  const origin = await listen(http, 0);
  onTestFinished(() => {
    http.close().closeAllConnections();
    return outputs.close();
  });
  const { media_type: _, ...handle } = await outputs.retain(TEXT, ALICE);
  const url = `${origin}/api/outputs`;
  const post = (path, body, token = "alice") =>
    fetch(url + path, { method: "POST", headers: { authorization: `Bearer ${token}` }, body });
  const peek = async (token?) =>
    (
      await post("/v1/workflows/peek", JSON.stringify({ schema_version: 1, ...handle, offset: 0, length: 3 }), token)
    ).json();
  return { directory, outputs, mounted, origin, url, handle, post, peek };
}

test.for(["node", "web"])(
  "the %s handler serves the host's own callers under a prefix, and nothing else",
  async (adapter) => {
    const { origin, url, handle, post, peek, outputs } = await hosting(adapter);
    const pieces = new Pieces(handle, new Map());
    await download(pieces, { url, token: "alice" });
    expect(Buffer.concat(await collect(pieces.bytes())).toString()).toBe(TEXT);
    expect(await peek("bob")).toMatchObject({ error: { code: "scope_denied" } });
    expect(await peek(await outputs.grant(randomUUID(), ALICE))).toMatchObject({ error: { code: "unauthenticated" } });
    expect((await post("/v1/tools/open_read", " ".repeat(20_000))).status).toBe(413);
    expect((await post("/mcp", "{}", "nobody")).status).toBe(401);
    for (const path of [`${url}/workspaces/${randomUUID()}/policy`, `${url}/recreate`, `${origin}/v1/workflows/peek`]) {
      expect((await fetch(path, { method: "POST" })).status).toBe(404);
    }
    const [event] = await collect(events({ url, token: "alice" }));
    expect(LedgerEvent.parse(event).principal).toBe(uuidOf("principal", "auth0|123"));
    expect(event.principal_name).toBe("auth0|123");
  },
);

test.for([
  ["forgets the caller", () => undefined, "scope_denied"],
  ["names another", () => ({ ...ALICE, principal: "mallory" }), "scope_denied"],
  ["fails", () => Promise.reject("The host's database is down, in a test."), "unavailable"],
])("a read fails if, asked again after the pass, the host %s", async ([, later, code]) => {
  let asked = 0;
  const { peek } = await hosting("node", () => (asked++ === 0 ? ALICE : later()));
  expect(await peek()).toMatchObject({ error: { code } });
});

test("a stream is judged by its token and not by cookies, and ends when the host forgets its caller", async () => {
  const tokens = new Set(["alice"]);
  const { url, peek, outputs } = await hosting(
    "node",
    ({ token, headers }) => (tokens.has(token) || headers.has("cookie")) && ALICE,
  );
  const subscribe = async (token) => {
    const socket = new WebSocket(`${url.replace("http", "ws")}/v1/executions/stream`, {
      headers: { cookie: "session=1" },
    });
    await once(socket, "open");
    socket.send(JSON.stringify({ type: "authenticate", token }));
    return socket;
  };
  expect((await once(await subscribe("guess"), "close"))[0]).toBe(1008);
  const socket = await subscribe("alice");
  await once(socket, "message");
  await Promise.all([peek(), once(socket, "message")]);
  tokens.clear();
  await Promise.all([outputs.changePolicy(ALICE), expect(once(socket, "close")).resolves.toContain(1008)]);
});

test("a change of policy ends the workspace's leases", async () => {
  const { post, handle, outputs } = await hosting();
  const open = JSON.stringify({ schema_version: 1, lease_id: randomUUID(), ...handle, ttl_seconds: 300 });
  expect((await post("/v1/tools/open_read", open)).status).toBe(200);
  await outputs.changePolicy(ALICE);
  expect((await post("/v1/tools/open_read", open)).status).toBe(409);
});

test("a local read is checked, and keeps to its workspace", async () => {
  const { outputs, handle, directory } = await hosting();
  expect(Buffer.from(await outputs.read(handle, ALICE)).toString()).toBe(TEXT);
  expect(Buffer.from(await outputs.read(handle.artifact_id, { ...ALICE, offset: 3, length: 6 })).toString()).toBe("€€");
  await expect(outputs.read(handle)).rejects.toMatchObject({ code: "scope_denied" });
  await expect(outputs.read(handle, { ...ALICE, offset: 30_001 })).rejects.toThrow(RangeError);
  writeFileSync(join(directory, "artifacts", handle.artifact_id), "!", { flag: "a" });
  await expect(outputs.read(handle, { ...ALICE, length: 1 })).rejects.toMatchObject({ code: "integrity_failed" });
});

test("an id maps to the same UUID in every release, and nobody can take that UUID as an id", () => {
  const id = uuidOf("principal", "auth0|123");
  expect(id).toMatchInlineSnapshot(`"72636964-0b0f-83f7-83d9-caf0b9543c11"`);
  expect(uuidOf("principal", id)).not.toBe(id);
});
