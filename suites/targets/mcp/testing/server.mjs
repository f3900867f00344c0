// An MCP server on stdio for the client's tests. Its argument says which eras it offers, or how it misbehaves.
import { createInterface } from "node:readline";

const [manner] = process.argv.slice(2);
const send = (id, outcome) => console.log(JSON.stringify({ ...outcome, jsonrpc: "2.0", id }));

console.log("A banner");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const era = params?._meta?.["io.modelcontextprotocol/protocolVersion"] ? "new" : "old";
  if (id === undefined || manner === "garbage" || params.name === "hang") continue;
  if (params.name === "exit" || (manner === "old" && era === "new")) {
    console.error("It broke.");
    process.exit(3);
  }
  const results = {
    initialize: { protocolVersion: "2025-06-18" },
    "server/discover": { supportedVersions: ["2026-07-28"] },
    "tools/list": params.cursor ? { tools: [{ name: "b" }] } : { tools: [{ name: "a" }], nextCursor: "2" },
    "tools/call": { era, text: "é".repeat(params.arguments?.length ?? 0) },
  };
  send(id, manner === "new" && era === "old" ? { error: { code: -32022 } } : { result: results[method] });
}
