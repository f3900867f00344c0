import { randomBytes } from "node:crypto";
import { Client } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport as OldTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer as OldServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { INLINE_LIMIT_BYTES } from "../../../spec/limits.ts";
import { Outputs } from "../../index.ts";
import { collect, scratch } from "../../testing/served.ts";

const INFO = { name: "test", version: "1" };
const ME = { workspace: "acme", principal: "me" };
const LOG = `first\n${"ok €\n".repeat(9_000)}last`;
const saying = (text) => [{ type: "text", text }];

describe.for([
  [2, McpServer, Client, InMemoryTransport],
  [1, OldServer, OldClient, OldTransport],
])("on version %i of the SDK", ([, Server, SdkClient, Transport]) => {
  /** The client has listed the tools, so it holds each result to its output schema. */
  async function wrapped(handler, config = {}, identify = () => ME) {
    const outputs = new Outputs(scratch());
    onTestFinished(() => outputs.close());
    const mounted = await outputs.mount({ identify });
    const server = mounted.addTools(new Server(INFO));
    mounted.wrap(server.registerTool("mine", config, handler));
    const client = new SdkClient(INFO);
    const [near, far] = Transport.createLinkedPair();
    await Promise.all([server.connect(far), client.connect(near)]);
    await client.listTools();
    const call = (name, input = {}) => client.callTool({ name, arguments: input });
    const result = await call("mine", config.inputSchema && { word: "hello" });
    const handles = result._meta?.["rangecheck/handles"] ?? [];
    const stored = await Promise.all(handles.map(async (it) => Buffer.from(await outputs.read(it, ME))));
    return { call, result, handles, stored, size: Buffer.byteLength(JSON.stringify(result)) };
  }

  test("a small result is left alone", async () => {
    const { result } = await wrapped(({ word }) => ({ content: saying(word) }), {
      inputSchema: z.object({ word: z.string() }),
    });
    expect(result).toEqual({ content: saying("hello") });
  });

  test.for([
    ["returned", () => ({ content: saying(LOG), isError: true })],
    ["thrown", () => Promise.reject(new Error(LOG))],
  ])("a large error that is %s stays an error, with a preview that the tools read on from", async ([, handler]) => {
    const { call, result, handles, stored, size } = await wrapped(handler);
    const { media_type: _, ...handle } = handles[0];
    expect([result.isError, size < 2_000, String(stored)]).toEqual([true, true, LOG]);
    expect(result.content[0].text).toMatch(
      new RegExp(`search_output.*${handle.artifact_id}.*first.*left out.*last$`, "s"),
    );
    expect((await call("read_output", { output: handle.artifact_id, start_line: -1 })).content[0].text).toMatch(
      /^9002\tlast/,
    );
    const peek = (offset) => call("peek", { schema_version: 1, ...handle, offset, length: 5 });
    expect((await peek(0)).structuredContent.data.data_base64).toBe(btoa("first"));
    expect((await peek(10 ** 9)).structuredContent.error.code).toBe("invalid_input");
  });

  const rows = Array.from({ length: 3_000 }, (_, id) => ({
    id,
    url: `https://example.invalid/${"p".repeat(600)}`,
    note: "n".repeat(900),
  }));
  const Row = z.object({ id: z.int(), url: z.string().regex(/p$/), note: z.string() });
  test.for([
    ["lists and patterns", z.object({ count: z.int(), rows: z.array(Row).min(1) }), { count: 3_000, rows }],
    [
      "a least length",
      z.object({ ids: z.array(z.int()).min(50), log: z.string() }),
      { ids: Array(60).fill(1), log: LOG },
    ],
    [
      "a map",
      z.object({ sizes: z.record(z.string(), z.int()) }),
      { sizes: Object.fromEntries(rows.map(({ id }) => [`file-${id}`, id])) },
    ],
  ])(
    "structured content with %s is shortened within its schema, and kept whole",
    async ([, outputSchema, structuredContent]) => {
      const handler = () => ({ content: saying(JSON.stringify(structuredContent)), structuredContent });
      const { result, stored, size } = await wrapped(handler, { outputSchema });
      expect([result.isError, outputSchema.safeParse(result.structuredContent).error]).toEqual([undefined, undefined]);
      expect(size).toBeLessThan(INLINE_LIMIT_BYTES);
      expect(result.content[0].text).toContain("truncated");
      expect(stored.map(String).map((it) => JSON.parse(it))).toEqual([structuredContent]);
    },
  );

  test("a schema that allows nothing shorter is still met", async () => {
    const structuredContent = { log: LOG };
    const { result } = await wrapped(() => ({ content: [], structuredContent }), {
      outputSchema: z.object({ log: z.string().regex(/last$/) }),
    });
    expect(result.structuredContent).toEqual(structuredContent);
    expect(result.content[0].text).not.toContain("truncated");
  });

  test("an image is kept as an image", async () => {
    const image = { type: "image", mimeType: "image/png", data: randomBytes(50_000).toString("base64") };
    const { call, handles } = await wrapped(() => ({ content: [...saying("a screenshot"), image] }));
    expect((await call("read_output", { output: handles[1].artifact_id })).content).toEqual([image]);
  });

  test("nothing is stored for a caller whom the host does not know", async () => {
    const { result, handles } = await wrapped(
      () => ({ content: saying(LOG) }),
      {},
      () => undefined,
    );
    expect([result.isError, handles, result.content[0].text]).toEqual([
      true,
      [],
      expect.stringMatching(/has run.*unauthenticated/),
    ]);
  });
});

test("a wrapped tool's results get its time, and one that passes the quota leaves no part behind", async () => {
  const outputs = new Outputs(scratch());
  onTestFinished(() => outputs.close());
  const mounted = await outputs.mount({ identify: () => ME });
  const server = new McpServer(INFO);
  const image = { type: "image", mimeType: "image/png", data: randomBytes(9_000).toString("base64") };
  const tool = server.registerTool("mine", {}, () => ({ content: [...saying(LOG), image] }));
  mounted.wrap(tool, { keepSeconds: 60 });
  const client = new Client(INFO);
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);

  await outputs.setQuota(Buffer.byteLength(LOG) + 20_000, ME);
  await client.callTool({ name: "mine", arguments: {} });
  const refused = await client.callTool({ name: "mine", arguments: {} });
  expect(refused).toMatchObject({ isError: true, content: [{ text: expect.stringMatching(/has run.*quota/) }] });
  expect(await collect(outputs.list(ME))).toMatchObject(Array(2).fill({ expires_at: expect.any(String) }));
});
