import { fieldsOf } from "../../../spec/judges/finding.ts";
import type { Headers } from "./channel.ts";

const PLAIN = /^(?!=\?base64\?.*\?=$)[!-~]([\t -~]*[!-~])?$/;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/** Text that a header cannot carry as it is goes in base64, between MCP's marks. */
export const headerValue = (text: string): string =>
  PLAIN.test(text) ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;

function isMirrored(value: unknown): boolean {
  if (typeof value === "number") return Number.isSafeInteger(value) || !Number.isInteger(value);
  return typeof value === "string" || typeof value === "boolean";
}

/** The arguments that a tool's schema marks with `x-mcp-header`, which the new era repeats in headers. */
export function argumentHeaders(schema: unknown, value: unknown): Headers {
  const { "x-mcp-header": name, properties } = fieldsOf(schema);
  if (typeof name === "string" && HEADER_NAME.test(name) && isMirrored(value))
    return { [`mcp-param-${name.toLowerCase()}`]: headerValue(String(value)) };
  const inner = Object.entries(fieldsOf(properties)).map(([key, it]) => argumentHeaders(it, fieldsOf(value)[key]));
  return Object.assign({}, ...inner);
}
