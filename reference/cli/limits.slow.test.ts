import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { TOOL_PATHS } from "../../spec/protocol.ts";
import { newUser } from "../testing/command.ts";

const LIMITED = { shell: "ulimit -n 1024" };

test.for([
  ["the server", LIMITED, {}],
  ["the client", {}, LIMITED],
  ["both", LIMITED, LIMITED],
  ["both, at 128", { shell: "ulimit -n 128" }, { shell: "ulimit -n 128" }],
])("a fetch of 25 MiB in ranges succeeds with few descriptors for %s", async ([, server, client]) => {
  const user = newUser();
  const bytes = randomBytes(25 * 2 ** 20);
  await user.put(bytes);
  await user.serve("0", server);
  expect(await user.run(["fetch", "handle.json", "-o", "copy", "--no-transfer"], client)).toMatchObject({
    code: 0,
    stderr: "",
  });
  expect(readFileSync(user.at("copy")).equals(bytes)).toBe(true);
});

test.for([1_000, 1_100])(
  "%i idle sockets neither end a server with 1,024 descriptors nor shut others out",
  async (count) => {
    const user = newUser();
    await user.put(Buffer.from("hello"));
    const { url, port } = await user.serve("0", LIMITED);
    const idle = Array.from({ length: count }, () => connect(Number(port), "127.0.0.1").on("error", () => {}));
    onTestFinished(() => {
      for (const socket of idle) socket.destroy();
    });
    await Promise.all(idle.map((socket) => once(socket, "connect")));
    expect((await fetch(`${url}/mcp`, { method: "POST", body: "{}" })).status).toBe(401);
    expect(await user.run(["fetch", "handle.json"])).toMatchObject({ stdout: "hello" });
  },
);

test("a server goes on when its log is on a full disk", async () => {
  const user = newUser();
  const { media_type: _, ...handle } = await user.put(Buffer.from("hello"));
  const { stdout: token } = await user.run(["grant", randomUUID()]);
  const { url } = await user.serve("0", { shell: "exec 2>/dev/full" });
  const body = JSON.stringify({ schema_version: 1, ...handle, offset: 0, length: 5 });
  const headers = { authorization: `Bearer ${token}` };
  const peek = async () => (await fetch(url + TOOL_PATHS.peek, { method: "POST", headers, body })).status;

  const state = new DatabaseSync(join(user.state, "state.sqlite"), { timeout: 5_000 });
  onTestFinished(() => state.close());
  state.exec("CREATE TRIGGER trouble BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'worth logging'); END");
  expect([await peek(), await peek(), await peek()]).toEqual([503, 503, 503]);
  state.exec("DROP TRIGGER trouble");
  expect(await peek()).toBe(200);
});

test("a server starts though it cannot print its URL", async () => {
  const user = newUser();
  await user.put(Buffer.from("hello"));
  const server = user.start(["serve", "--port", "0"], { shell: "exec >/dev/full" });
  await once(server.child.stderr, "data");
  expect(await user.run(["fetch", "handle.json"])).toMatchObject({ stdout: "hello" });
});
