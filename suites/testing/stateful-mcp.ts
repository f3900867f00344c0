// A target whose /mcp is built plainly on version 1 of the official SDK: sessions, event streams, and zod to refuse input.
// The reference does the work behind it, and serves the ledger.
import { randomUUID } from "node:crypto";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import type { z } from "zod";
import { patch } from "../../fixtures/mutants/patch.ts";
import { ReferenceServer } from "../../reference/edges/server.ts";
import { runTarget } from "../../reference/edges/target.ts";
import { TOOLS } from "../../spec/protocol.ts";
import { INPUTS } from "../../spec/schemas/calls.ts";

const sessions = new Map<unknown, { token?: string; transport: StreamableHTTPServerTransport }>();

async function newSession(reference: ReferenceServer, token?: string) {
  const server = new McpServer({ name: "stateful", version: "1.0.0" });
  for (const tool of TOOLS) {
    server.registerTool(tool, { inputSchema: INPUTS[tool] as z.ZodType }, async (input) => {
      const envelope = await reference.services.controller.call(tool, token, input);
      return {
        content: [{ type: "text" as const, text: JSON.stringify(envelope) }],
        structuredContent: envelope,
        isError: "error" in envelope,
      };
    });
  }
  const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => void sessions.set(id, { token, transport }),
    onsessionclosed: (id) => void sessions.delete(id),
  });
  await server.connect(transport);
  return { token, transport };
}

patch(ReferenceServer, "handle", async function (original, request, response) {
  if (request.url !== "/mcp") return original(request, response);
  const token = request.headers.authorization?.replace("Bearer ", "");
  try {
    await this.services.access.authenticate(token);
  } catch {
    return void response.writeHead(401).end();
  }
  const id = request.headers["mcp-session-id"];
  const session = id === undefined ? await newSession(this, token) : sessions.get(id);
  if (!session || session.token !== token) return void response.writeHead(404).end();
  await session.transport.handleRequest(request, response);
});
await runTarget();
