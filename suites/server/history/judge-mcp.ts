import { type Fields, type Finding, fieldsOf, finding, sameJson, show } from "../../../spec/judges/finding.ts";
import type { CallExchange } from "../../../spec/judges/history.ts";
import { parseJson } from "../../targets/http.ts";

/** Gives what is wrong with a value, if anything. */
type Validate = (value: unknown) => string | undefined;

const KNOWN_DIALECT = /json-schema\.org\/(draft\/(2020-12|2019-09)|draft-0[67])\/schema#?$/;

/** A tool as `tools/list` describes it, with its schemas compiled as the official client compiles them. */
export interface ListedTool {
  description: Fields;
  input?: Validate;
  output?: Validate;
  /** Its `outputSchema` names a dialect that MCP allows, but that the validator lacks. */
  unknownDialect: boolean;
}

/** What the server's `tools/list` gave in one revision: the spec's tools by name, or why there is no list. */
export type Listing = Map<string, ListedTool> | string;

/** The revisions of MCP that a server offers, one for each era. A driver that cannot tell has `undefined` alone. */
export type McpOffer = Map<string | undefined, Listing | undefined>;

export async function compileListing(tools: Fields[], names: readonly string[]): Promise<Map<string, ListedTool>> {
  const { quietValidator } = await import("../../targets/mcp/validator.ts");
  const compile = (schema: unknown, ifInvalid: (why: string) => string | undefined): Validate => {
    try {
      const validate = quietValidator.getValidator(schema as object);
      return (value) => validate(value).errorMessage;
    } catch (error) {
      return () => ifInvalid(`the schema does not compile: ${(error as Error).message}`);
    }
  };
  const listed = (description: Fields): [string, ListedTool] => {
    const { name, inputSchema, outputSchema } = description;
    const { $schema } = fieldsOf(outputSchema);
    const unknownDialect = typeof $schema === "string" && !KNOWN_DIALECT.test($schema);
    // No client compiles an input schema, so one in another dialect of regular expressions does no harm.
    const input = compile(inputSchema, () => undefined);
    const output = outputSchema && !unknownDialect ? compile(outputSchema, (why) => why) : undefined;
    return [String(name), { description, input, output, unknownDialect }];
  };
  return new Map(tools.filter(({ name }) => names.includes(String(name))).map(listed));
}

function* judgeText(content: unknown, envelope: unknown): Iterable<Finding> {
  const texts = (Array.isArray(content) ? content : []).map(fieldsOf).filter(({ type }) => type === "text");
  if (texts.some(({ text }) => sameJson(parseJson(String(text)), envelope))) return;
  const message = texts.length === 0 ? "content has no text" : "no text in content is the envelope";
  yield finding("mcp.text", message, `a text block with ${show(envelope)}`, show(content));
}

/** Judges the MCP result around an envelope. A refusal by the MCP layer itself has none. */
export function* judgeMcpResult({ reply, outcome }: CallExchange, tool: ListedTool | undefined): Iterable<Finding> {
  if (!reply?.mcpResult || outcome === "garbage") return;
  yield* judgeText(reply.mcpResult.content, reply.body);
  const problem = tool?.output?.(reply.body);
  if (problem === undefined) return;
  const message = `a tool's outputSchema rejects its own ${outcome === "ok" ? "result" : "refusal"}`;
  yield finding("mcp.output-schema", message, `a schema that accepts ${show(reply.body)}`, problem);
}
