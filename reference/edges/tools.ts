import type { z } from "zod";
import { TOOLS, type Tool } from "../../spec/protocol.ts";
import { INPUTS } from "../../spec/schemas/calls.ts";
import type { Credential } from "../core/access.ts";
import type { Services } from "../core/core.ts";
import { callModelTool } from "./model/call.ts";
import { type Content, MODEL_DESCRIPTIONS, MODEL_INPUTS, MODEL_TOOLS, type ModelTool } from "./model/schemas.ts";

// The MCP tools, for our own endpoint and for a host's server alike. Nothing here loads the SDK.

export type ToolName = Tool | ModelTool;
export const TOOL_NAMES: ToolName[] = [...MODEL_TOOLS, ...TOOLS];
export const isProtocolTool = (name: string): name is Tool => TOOLS.includes(name as Tool);

export type ToolAnswer = { content: Content[]; structuredContent?: Record<string, unknown>; isError: boolean };

const RANGE = `up to 8192 raw bytes from offset, in data.data_base64, checked against the whole artifact's SHA-256. \
To go on, add data.returned_length to offset until data.range_ends_at_eof is true. \
A range can end inside a character, so join the bytes before reading them as text. \
To read or search text, use read_output or search_output instead.`;

const DESCRIPTIONS: Record<ToolName, string> = {
  ...MODEL_DESCRIPTIONS,
  open_read: `Opens a lease for read_range on a large output. Copy artifact_id, artifact_sha256 and byte_length from \
its handle, and make up a new lower-case UUID as lease_id. Repeating a call is safe, and does not extend the lease. \
For a single range, use peek instead.`,
  read_range: `Under a lease from open_read, reads ${RANGE} Ranges may be read in any order, and at once. \
If the lease has expired (scope_denied), call open_read with a new lease_id.`,
  close_read: "Ends a lease from open_read when you have read enough. The artifact stays. Repeating a call is safe.",
  peek: `Reads part of a large output in one call, with no lease to manage. Copy artifact_id, artifact_sha256 and \
byte_length from its handle. Returns ${RANGE}`,
};

export function definitionOf(name: ToolName): {
  description: string;
  inputSchema: z.ZodObject;
  annotations: Record<string, boolean>;
} {
  const readOnlyHint = name !== "open_read" && name !== "close_read";
  return {
    description: DESCRIPTIONS[name],
    inputSchema: isProtocolTool(name) ? INPUTS[name] : MODEL_INPUTS[name],
    annotations: { readOnlyHint, destructiveHint: false, openWorldHint: false },
  };
}

export async function callTool(
  services: Services,
  name: ToolName,
  credential: Credential,
  input: unknown,
): Promise<ToolAnswer> {
  if (!isProtocolTool(name)) return callModelTool(services, name, credential, input);
  const envelope = await services.controller.call(name, credential, input);
  // Many hosts show a model the text alone.
  const content = [{ type: "text" as const, text: JSON.stringify(envelope) }];
  return { content, structuredContent: envelope, isError: "error" in envelope };
}
