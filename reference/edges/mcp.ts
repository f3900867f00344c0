import type { IncomingMessage, ServerResponse } from "node:http";
import {
  type CallToolResult,
  createMcpHandler,
  isLegacyRequest,
  type Tool as McpTool,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/server/validators/ajv";
import { z } from "zod";
import { VERSION } from "../../spec/installation.ts";
import { STATUS_OF_CODE, TOOLS, type Tool } from "../../spec/protocol.ts";
import { Failure, INPUTS, successOf } from "../../spec/schemas/calls.ts";
import { Refusal } from "../core/refusal.ts";
import { HttpExchange, type Incoming, type Outgoing, sendJson } from "./http.ts";
import { checkOrigin } from "./origin.ts";

const INSTRUCTIONS = `A tool output too large to return comes as a handle: artifact_id, artifact_sha256 and byte_length. \
Read one range of it with peek. For many ranges call open_read, then read_range for each, then close_read. \
A failure has error.code. After unavailable, try again. After scope_denied or state_mismatch on a lease that worked, \
open a new lease. After integrity_failed or source_unavailable the stored output is damaged: produce it again.`;

const RANGE = `up to 8192 bytes from offset, in data.data_base64, checked against the whole artifact's SHA-256. \
To go on, add data.returned_length to offset until data.range_ends_at_eof is true. \
A range can end inside a character, so join the bytes before reading them as text.`;

const DESCRIPTIONS: Record<Tool, string> = {
  open_read: `Opens a lease for read_range on a large output. Copy artifact_id, artifact_sha256 and byte_length from \
its handle, and make up a new lower-case UUID as lease_id. Repeating a call is safe, and does not extend the lease. \
For a single range, use peek instead.`,
  read_range: `Under a lease from open_read, reads ${RANGE} Ranges may be read in any order, and at once. \
If the lease has expired (scope_denied), call open_read with a new lease_id.`,
  close_read: "Ends a lease from open_read when you have read enough. The artifact stays. Repeating a call is safe.",
  peek: `Reads part of a large output in one call, with no lease to manage. Copy artifact_id, artifact_sha256 and \
byte_length from its handle. Returns ${RANGE}`,
};

// As input, an object that is not strict allows further fields, as results must.
const objectSchema = (schema: z.ZodType): McpTool["inputSchema"] =>
  ({ ...z.toJSONSchema(schema, { io: "input" }), type: "object" }) as McpTool["inputSchema"];

const LISTING: McpTool[] = TOOLS.map((name) => ({
  name,
  description: DESCRIPTIONS[name],
  inputSchema: objectSchema(INPUTS[name]),
  // Clients hold a failure's structuredContent to this schema too.
  outputSchema: objectSchema(z.union([successOf(name), Failure])),
  annotations: { readOnlyHint: name === "read_range" || name === "peek", destructiveHint: false, openWorldHint: false },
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
    const tool = TOOLS.find((known) => known === name);
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `The tools are ${TOOLS.join(", ")}.`);
    const envelope = await this.services.controller.call(tool, this.credential(), input);
    // Many hosts show a model the text alone.
    const content = [{ type: "text" as const, text: this.encode(envelope) }];
    return { content, structuredContent: envelope, isError: "error" in envelope };
  }
}
