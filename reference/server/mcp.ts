import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type Tool as McpTool,
} from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { z } from "zod";
import { VERSION } from "../../spec/installation.ts";
import { STATUS_OF_CODE, TOOLS, type Tool } from "../../spec/protocol.ts";
import { Failure, INPUTS, successOf } from "../../spec/schemas/calls.ts";
import { Refusal } from "../core/refusal.ts";
import { HttpExchange, sendJson } from "./http.ts";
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

/** One request to `/mcp`. There are no sessions, so a client carries on across restarts and replicas. */
export class McpExchange extends HttpExchange {
  override async serve(): Promise<void> {
    try {
      checkOrigin(this.request);
      this.services.access.authenticate(this.token());
      if (this.request.method !== "POST") throw new Refusal("invalid_input", "/mcp takes POST alone.", 405);
      const answer = await this.dispatch(this.parse(await this.readBody()));
      sendJson(this.response, answer.status, await answer.text());
    } catch (error) {
      const { status, code, message } = Refusal.from(error);
      if (status === 405) this.response.setHeader("allow", "POST");
      if (code === "unauthenticated") this.response.setHeader("www-authenticate", "Bearer");
      const refusal = { code: ErrorCode.InvalidRequest, message, data: { code } };
      this.send(status ?? STATUS_OF_CODE[code], { jsonrpc: "2.0", id: null, error: refusal });
    }
  }

  /** Without sessions, the SDK needs a new server and transport for each request. */
  async dispatch(parsedBody: unknown): Promise<Response> {
    const server = new Server({ name: "rangecheck-ref", version: VERSION }, SERVER_OPTIONS);
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: LISTING }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }) => this.callTool(params.name, params.arguments));
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    const headers = this.request.headers as Record<string, string>;
    return transport.handleRequest(new Request("http://localhost/mcp", { method: "POST", headers }), { parsedBody });
  }

  async callTool(name: string, input: unknown): Promise<CallToolResult> {
    const tool = TOOLS.find((known) => known === name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `The tools are ${TOOLS.join(", ")}.`);
    const envelope = await this.services.controller.call(tool, this.token(), input);
    // Many hosts show a model the text alone.
    const content = [{ type: "text" as const, text: this.encode(envelope) }];
    return { content, structuredContent: envelope, isError: "error" in envelope };
  }
}
