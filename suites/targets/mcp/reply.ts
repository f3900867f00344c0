import { fieldsOf, isObject } from "../../../spec/judges/finding.ts";
import type { Reply } from "../../../spec/judges/history.ts";
import type { ErrorCode } from "../../../spec/protocol.ts";

/** JSON-RPC's parse error, invalid request and invalid params. */
const INPUT_ERRORS: unknown[] = [-32700, -32600, -32602];

/** A refusal at the endpoint has no run. With `scope_denied` it needs one, so 403 is found to break `wire.run-id`. */
export const CODE_OF_STATUS: Record<number, ErrorCode> = {
  400: "invalid_input",
  401: "unauthenticated",
  403: "scope_denied",
  413: "invalid_input",
  429: "unavailable",
  503: "unavailable",
};

export const isBusy = (status: number): boolean => CODE_OF_STATUS[status] === "unavailable";

/** The server sent no envelope, so the inline limit has nothing to apply to. */
export const refusalWithoutRun = (code: ErrorCode, message: string): Reply => ({
  body: { run_id: null, error: { code, message } },
  isError: true,
  byteLength: 0,
});

/** The reply that a JSON-RPC response to `tools/call` stands for, as "Over MCP" in spec/reads.md says. */
export function mcpReply(response: unknown, text = JSON.stringify(response)): Reply {
  const { result, error } = fieldsOf(response);
  const { structuredContent, isError } = fieldsOf(result);
  if (isObject(structuredContent))
    return { body: structuredContent, isError: isError === true, text, mcpResult: fieldsOf(result) };
  if (isError === true || INPUT_ERRORS.includes(fieldsOf(error).code)) return refusalWithoutRun("invalid_input", text);
  return { body: undefined, text, byteLength: 0 };
}
