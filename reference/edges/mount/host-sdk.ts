import { z } from "zod";
import type { Tool } from "../../../spec/protocol.ts";
import { Failure, RESULTS } from "../../../spec/schemas/calls.ts";
import { bearerToken, headersOf, type Presented } from "../host.ts";

// What we use of the official MCP SDK, in versions 1 and 2. The host brings the SDK, so none is imported.

export interface SdkServer {
  registerTool(name: string, config: never, callback: never): unknown;
}

export interface StandardSchema {
  "~standard": { validate(value: unknown): Validation | Promise<Validation> };
}
type Validation = { issues?: readonly { path?: readonly (PropertyKey | { key: PropertyKey })[] }[] };

/** What `registerTool` returns. */
export interface SdkTool {
  handler: unknown;
  outputSchema?: unknown;
  update(updates: { callback: never }): void;
}

/** The last argument of a tool's callback. Version 2 has `http`, and version 1 the others. */
export interface SdkContext {
  http?: { req?: Request; authInfo?: Presented["authInfo"] };
  authInfo?: Presented["authInfo"];
  requestInfo?: { headers: Record<string, string | string[] | undefined> };
}

export function presentedIn({ http, authInfo = http?.authInfo, requestInfo }: SdkContext): Presented {
  const headers = http?.req?.headers ?? headersOf(requestInfo?.headers ?? {});
  return { token: authInfo?.token ?? bearerToken(headers.get("authorization")), headers, authInfo };
}

const envelopes = new Map<Tool, z.ZodObject>();

/** One object for results and refusals both, since version 1 takes no union. */
export function envelopeSchema(tool: Tool): z.ZodObject {
  const { run_id, error } = Failure.shape;
  const schema = envelopes.get(tool) ?? z.object({ run_id, data: RESULTS[tool].optional(), error: error.optional() });
  envelopes.set(tool, schema);
  return schema;
}
