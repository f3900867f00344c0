import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../spec/installation.ts";
import { newUser } from "../testing/command.ts";
import { buildLog } from "../testing/model.ts";

test("two calls find the one error in a 5 MB log and read around it, in under 2,000 characters", async () => {
  const user = newUser();
  const { artifact_id: output, byte_length } = await user.put(Buffer.from(buildLog()));
  expect(byte_length).toBeGreaterThan(5_000_000);
  const client = new Client({ name: "test", version: "1" });
  const args = [packageFile("dist/reference/cli/bin.js"), "mcp", "--state", user.state];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["read_output", "search_output"]);
  const call = async (name, input) =>
    (await client.callTool({ name, arguments: { output, ...input } })).content[0].text;

  const found = await call("search_output", { pattern: "(?i)error", regex: true });
  const around = await call("read_output", { start_line: Number.parseInt(found, 10) - 5, line_count: 11 });
  expect(around).toMatch(/^41230\t.*\n41235\t[^\n]*ERROR linker.*\n41240\t.*of 72000\./s);
  expect(found.length + around.length).toBeLessThan(2_000);
});
