import type { IncomingMessage, ServerResponse } from "node:http";
import type { CallToolResult, Tool as McpTool } from "@modelcontextprotocol/server";
import { z } from "zod";
import { VERSION } from "../../spec/installation.ts";
import { STATUS_OF_CODE } from "../../spec/protocol.ts";
import { Failure, successOf } from "../../spec/schemas/calls.ts";
import { Refusal } from "../core/refusal.ts";
import { HttpExchange, type Incoming, type Outgoing, sendJson } from "./http.ts";
import { checkOrigin } from "./origin.ts";
import {
  AjvJsonSchemaValidator,
  createMcpHandler,
  isLegacyRequest,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from "./sdk.ts";
import { callTool, definitionOf, isProtocolTool, TOOL_NAMES } from "./tools.ts";

const INSTRUCTIONS = `A tool output too large to return comes as a handle: artifact_id, artifact_sha256 and byte_length. \
Find things in it with search_output, and read its lines with read_output. \
For raw bytes, read one range with peek. For many ranges call open_read, then read_range for each, then close_read. \
A failure has error.code. After unavailable, try again. After scope_denied or state_mismatch on a lease that worked, \
open a new lease. After integrity_failed or source_unavailable the stored output is damaged: produce it again.`;

// As input, an object that is not strict allows further fields, as results must.
const objectSchema = (schema: z.ZodType): McpTool["inputSchema"] =>
  ({ ...z.toJSONSchema(schema, { io: "input" }), type: "object" }) as McpTool["inputSchema"];

const LISTING: McpTool[] = TOOL_NAMES.map((name) => ({
  name,
  ...definitionOf(name),
  inputSchema: objectSchema(definitionOf(name).inputSchema),
  // Clients hold a failure's structuredContent to this schema too.
  outputSchema: isProtocolTool(name) ? objectSchema(z.union([successOf(name), Failure])) : undefined,
}));

/** Shared, since each server would otherwise build a validator of its own. */
const SERVER_OPTIONS = {
  capabilities: { tools: {} },
  instructions: INSTRUCTIONS,
  jsonSchemaValidator: new AjvJsonSchemaValidator(),
};

/** One request to `/mcp`, in either era. There are no sessions, so a client carries on across restarts and replicas. */
export class McpExchange<
  In extends Incoming = IncomingMessage,
  Out extends Outgoing = ServerResponse,
> extends HttpExchange<In, Out> {
  override async serve(): Promise<void> {
    try {
      checkOrigin(this.request);
      await this.services.access.authenticate(this.credential());
      if (this.request.method !== "POST") throw new Refusal("invalid_input", "/mcp takes POST alone.", 405);
      const answer = await this.dispatch(this.parse(await this.readBody()));
      sendJson(this.response, answer.status, await answer.text());
    } catch (error) {
      const { status, code, message } = Refusal.from(error);
      if (status === 405) this.response.setHeader("allow", "POST");
      if (code === "unauthenticated") this.response.setHeader("www-authenticate", "Bearer");
      const refusal = { code: ProtocolErrorCode.InvalidRequest, message, data: { code } };
      this.send(status ?? STATUS_OF_CODE[code], { jsonrpc: "2.0", id: null, error: refusal });
    }
  }

  /** The request has no signal, so a hang-up cancels nothing, and each run comes to its own end. */
  async dispatch(parsedBody: unknown): Promise<Response> {
    const headers = this.request.headers as Record<string, string>;
    const request = new Request("http://localhost/mcp", { method: "POST", headers });
    const isOld = await isLegacyRequest(request, parsedBody);
    return isOld ? this.serveOldEra(request, parsedBody) : this.serveNewEra(request, parsedBody);
  }

  /** The SDK's own handler would answer these with event streams, where JSON does. */
  async serveOldEra(request: Request, parsedBody: unknown): Promise<Response> {
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await this.newServer().connect(transport);
    return transport.handleRequest(request, { parsedBody });
  }

  /** The tools never change, so there is nothing to subscribe to, and every answer is JSON. */
  serveNewEra(request: Request, parsedBody: unknown): Promise<Response> {
    const handler = createMcpHandler(() => this.newServer(), { legacy: "reject", maxSubscriptions: 0, keepAliveMs: 0 });
    return handler.fetch(request, { parsedBody });
  }

  /** Without sessions, the SDK needs a new server for each request. */
  newServer(): Server {
    const server = new Server({ name: "rangecheck-ref", version: VERSION }, SERVER_OPTIONS);
    server.setRequestHandler("tools/list", () => this.listTools());
    server.setRequestHandler("tools/call", ({ params }) => this.callTool(params.name, params.arguments));
    return server;
  }

  listTools(): { tools: McpTool[] } {
    return { tools: LISTING };
  }

  async callTool(name: string, input: unknown): Promise<CallToolResult> {
    const tool = TOOL_NAMES.find((known) => known === name);
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `The tools are ${TOOL_NAMES.join(", ")}.`);
    return callTool(this.services, tool, this.credential(), input);
  }
}
