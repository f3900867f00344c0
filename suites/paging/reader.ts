import { UsageError } from "../../reports/usage-error.ts";
import { cut, type Fields, fieldsOf } from "../../spec/judges/finding.ts";
import type { Answer } from "../../spec/judges/paging/unpack.ts";
import { type McpAddress, type McpAnswer, McpClient, McpFailure, McpHung } from "../targets/mcp/client.ts";
import type { Era } from "../targets/mcp/session.ts";

const MOST_ANSWER_BYTES = 64 * 2 ** 20;

/** A call got no answer that can be judged. */
export class NoAnswer extends Error {
  constructor(
    readonly kind: "hung" | "gone" | "too long" | "garbled",
    message: string,
  ) {
    super(message);
  }
}

/** One tool, whatever carries its calls. */
export interface Reader {
  /** As `tools/list` describes a tool. */
  tool: Fields;
  transport: string;
  isDriver?: boolean;
  call(input: Fields): Promise<Answer>;
  /** The reader's own name for the file at a path, or for none. */
  nameOf?(path: string | undefined): Promise<string>;
  close(): Promise<void>;
}

function answerOf({ body, cutOff, text }: McpAnswer): Answer {
  if (cutOff) throw new NoAnswer("too long", `The answer was cut off at ${MOST_ANSWER_BYTES} bytes.`);
  const { result, error } = fieldsOf(body);
  if (error) return { refused: true, texts: [String(fieldsOf(error).message)] };
  const { content = [], structuredContent, isError, ...further } = fieldsOf(result);
  const blocks = Array.isArray(content) ? content.map(fieldsOf) : undefined;
  if (!blocks || blocks.some((it) => it.type === "text" && typeof it.text !== "string"))
    throw new NoAnswer("garbled", `The answer is no result of a tool: ${cut(text, 200)}`);
  const parts = blocks.map((it) => it.text ?? fieldsOf(it.resource).text ?? fieldsOf(it.resource).blob ?? it.data);
  return {
    refused: isError === true,
    texts: parts.filter((it) => typeof it === "string"),
    data: { nextCursor: further.nextCursor, ...fieldsOf(further._meta), ...fieldsOf(structuredContent) },
  };
}

export async function connect(address: McpAddress, timeoutMs: number, era?: Era): Promise<[McpClient, Fields[]]> {
  let client: McpClient | undefined;
  try {
    client = await McpClient.connect(address, { maxBytes: MOST_ANSWER_BYTES, timeoutMs }, era);
    return [client, await client.listTools()];
  } catch (error) {
    await client?.close();
    throw error instanceof McpFailure ? new UsageError(error.message) : error;
  }
}

/** A reader that can call the named tool and no other. */
export async function mcpReader(address: McpAddress, name: string, timeoutMs: number, era?: Era): Promise<Reader> {
  const [client, tools] = await connect(address, timeoutMs, era);
  const tool = tools.find((it) => it.name === name);
  if (!tool) {
    await client.close();
    throw new UsageError(`The server has no tool ${name}. It has: ${tools.map((it) => it.name).join(", ") || "none"}.`);
  }
  return {
    tool,
    transport: `mcp ${client.revision}`,
    call: (input) =>
      client.callTool(name, input).then(answerOf, (error) => {
        throw error instanceof McpFailure
          ? new NoAnswer(error instanceof McpHung ? "hung" : "gone", error.message)
          : error;
      }),
    close: () => client.close(),
  };
}
