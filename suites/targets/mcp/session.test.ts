import { expect, test } from "vitest";
import { Session } from "./session.ts";

const channel = (answer) => ({
  request: async (method, _params, headers) => ({ status: 200, headers: {}, text: "", body: answer(method, headers) }),
});

test("a call that lacks an argument's header is sent again with it", async () => {
  const tools = [{ name: "a", inputSchema: { properties: { path: { "x-mcp-header": "Path" } } } }];
  const server = channel((method, { "mcp-param-path": path }) =>
    method === "tools/list" ? { result: { tools } } : path ? { result: { path } } : { error: { code: -32020 } },
  );
  const session = await Session.open(server, "new", {});
  expect((await session.callTool("a", { path: "/x" })).body).toEqual({ result: { path: "/x" } });
});

test("without discovery, only a listing in the new era's form shows that era", async () => {
  const listing = (result) => channel((method) => (method === "tools/list" ? { result } : { error: { code: -32601 } }));
  expect((await Session.offered(listing({ tools: [], resultType: "complete" }), "new", {})).era).toBe("new");
  await expect(Session.offered(listing({ tools: [] }), "new", {})).rejects.toThrow("server/discover");
});

test("a listing whose pages go in a circle is given up", async () => {
  const session = await Session.open(
    channel(() => ({ result: { tools: [], nextCursor: "again" } })),
    "new",
    {},
  );
  await expect(session.listTools()).rejects.toThrow("do not end");
});
