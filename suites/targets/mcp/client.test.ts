import { expect, onTestFinished, test } from "vitest";
import { served } from "../../../reference/testing/served.ts";
import { packageFile } from "../../../spec/installation.ts";
import { McpClient } from "./client.ts";
import { argumentHeaders } from "./headers.ts";

const LIMITS = { maxBytes: 100_000, timeoutMs: 20_000 };
const stdio = (manner: string) => ({
  command: [process.execPath, packageFile("suites/targets/mcp/testing/server.mjs"), manner],
});

async function connect(address, era?) {
  const client = await McpClient.connect(address, LIMITS, era);
  onTestFinished(() => client.close());
  return client;
}

test.each([
  ["old", ["old"]],
  ["new", ["new"]],
  ["both", ["old", "new"]],
])("a server on stdio that offers %s is listed and called in each", async (manner, eras) => {
  expect(await McpClient.eras(stdio(manner), LIMITS)).toEqual(eras);
  for (const era of eras) {
    const client = await connect(stdio(manner), era);
    expect(await client.listTools()).toEqual([{ name: "a" }, { name: "b" }]);
    expect((await client.callTool("a", {})).body).toMatchObject({ result: { era } });
  }
});

test("a long answer is cut off, an aborted call rejects, and neither harms the next", async () => {
  const client = await connect(stdio("both"));
  const [long, short] = await Promise.all([500_000, 40_000].map((length) => client.callTool("a", { length })));
  expect([long.cutOff, long.text.length < 200_000]).toEqual([true, true]);
  expect(short.body.result.text).toBe("é".repeat(40_000));
  await expect(client.callTool("hang", {}, AbortSignal.timeout(10))).rejects.toMatchObject({ name: "TimeoutError" });
  await expect(client.callTool("exit", {})).rejects.toThrow(/exited with code 3.*It broke/s);
});

test("silence, garbage and a missing command are named", async () => {
  const connecting = McpClient.connect(stdio("garbage"), { ...LIMITS, timeoutMs: 1_500 });
  await expect(connecting).rejects.toThrow(/did not answer initialize.*"A banner"/);
  await expect(connect({ command: ["/no/such/program"] })).rejects.toThrow("could not be started");
});

test("over HTTP the headers are sent, and the size limit holds", async () => {
  const { url, token, handle } = await served();
  const address = { url: `${url}/mcp`, headers: { authorization: `Bearer ${token}` } };
  await expect(connect({ url: address.url })).rejects.toThrow("status 401");
  const client = await McpClient.connect(address, { ...LIMITS, maxBytes: 5_000 });
  onTestFinished(() => client.close());
  const peek = (length) => client.callTool("peek", { schema_version: 1, ...handle, offset: 0, length });
  expect((await peek(1)).body).toMatchObject({ result: { isError: false } });
  expect(await peek(8192)).toMatchObject({ cutOff: true, body: undefined });
});

test("marked arguments are repeated in headers, in base64 where they must be", () => {
  const marked = (name) => ({ "x-mcp-header": name });
  const schema = { properties: { a: marked("A"), b: { properties: { c: marked("C") } }, d: marked("D"), e: {} } };
  expect(argumentHeaders(schema, { a: 5, b: { c: "é" }, e: "x" })).toEqual({
    "mcp-param-a": "5",
    "mcp-param-c": "=?base64?w6k=?=",
  });
});
