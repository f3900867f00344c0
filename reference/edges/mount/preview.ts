import { INLINE_LIMIT_BYTES } from "../../../spec/limits.ts";
import { MEDIA_TYPE } from "../../chunks.ts";
import type { Artifact } from "../../core/storage.ts";
import { characterStart, fitting, sizeInJson } from "../model/text.ts";
import type { StandardSchema } from "./host-sdk.ts";
import { shorten } from "./shorten.ts";

const HEAD_BYTES = 300;
const TAIL_BYTES = 200;
/** Further blocks are kept together, as JSON. */
const MAX_ATTACHMENTS = 8;
const STRUCTURED_BUDGET = INLINE_LIMIT_BYTES / 4;

interface Block {
  type: string;
  text?: string;
  data?: string;
  mimeType?: string;
  resource?: { uri?: string; text?: string; blob?: string; mimeType?: string };
}

export interface ToolResult {
  content?: Block[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: Record<string, unknown>;
}

interface Part {
  label: string;
  bytes: Buffer;
  mediaType: string;
  isText?: boolean;
}

export type Retain = (bytes: Buffer, mediaType: string) => Promise<Artifact>;

/** Retains all that a result holds, and gives a short one that names the handles. */
export async function preview(
  result: ToolResult,
  schema: StandardSchema | undefined,
  retain: Retain,
): Promise<ToolResult> {
  const { content: _, structuredContent, ...rest } = result;
  const parts = partsOf(result);
  const handles = await Promise.all(parts.map(({ bytes, mediaType }) => retain(bytes, mediaType)));
  const lines = [
    "This result was too large to return, so it is stored, and this is only a preview. To find something in it, call \
search_output with a pattern. To read on, call read_output. Give either one the artifact_id as output.",
    ...parts.map(({ label }, index) => `${label}: ${JSON.stringify(handles[index])}`),
  ];
  let structured = structuredContent;
  if (structured !== undefined && sizeInJson(structured) > STRUCTURED_BUDGET) {
    structured = schema && (await shorten(JSON.parse(JSON.stringify(structured)), schema, STRUCTURED_BUDGET));
    if (structured !== undefined && sizeInJson(structured) !== sizeInJson(structuredContent))
      lines.push("The structured content of this answer is truncated: lists and text are cut.");
  }
  const text = parts.find(({ isText }) => isText);
  if (text) lines.push("", ends(text.bytes));
  return {
    ...rest,
    content: [{ type: "text", text: lines.join("\n") }],
    ...(structured !== undefined && { structuredContent: structured }),
    _meta: { ...rest._meta, "rangecheck/handles": handles },
  };
}

/** The start and the end, where a log tends to say what was run and how it went. */
function ends(bytes: Buffer): string {
  if (bytes.length <= HEAD_BYTES + TAIL_BYTES) return bytes.toString();
  const head = fitting(bytes, HEAD_BYTES);
  const tail = bytes.subarray(characterStart(bytes, bytes.length - TAIL_BYTES));
  return `${head}\n[… ${bytes.length - head.length - tail.length} bytes are left out …]\n${tail}`;
}

function partsOf({ content = [], structuredContent }: ToolResult): Part[] {
  const json = (label: string, value: unknown): Part =>
    // Indented, so that it has lines to read and to search.
    ({ label, bytes: Buffer.from(JSON.stringify(value, null, 1)), mediaType: "application/json", isText: true });
  const text = content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
  const others = content.filter(({ type }) => type !== "text");
  const attachments = others.slice(0, MAX_ATTACHMENTS).map((block) => attachmentOf(block) ?? json(block.type, block));
  const repeatsStructured = structuredContent !== undefined && text === JSON.stringify(structuredContent);
  return [
    ...(text && !repeatsStructured
      ? [{ label: "Text", bytes: Buffer.from(text), mediaType: "text/plain", isText: true }]
      : []),
    ...(structuredContent === undefined ? [] : [json("Structured content", structuredContent)]),
    ...attachments,
    ...(others.length > MAX_ATTACHMENTS ? [json("Further content", others.slice(MAX_ATTACHMENTS))] : []),
  ];
}

function attachmentOf({ type, data, mimeType, resource }: Block): Part | undefined {
  const base64 = data ?? resource?.blob;
  const isText = base64 === undefined;
  if (isText && resource?.text === undefined) return undefined;
  const named = (mimeType ?? resource?.mimeType)?.replace(/\s*;.*/s, "").toLowerCase() ?? "";
  return {
    label: resource ? `Resource ${JSON.stringify(fitting(Buffer.from(resource.uri ?? ""), 200).toString())}` : type,
    bytes: isText ? Buffer.from(resource?.text ?? "") : Buffer.from(base64, "base64"),
    mediaType: MEDIA_TYPE.test(named) ? named : isText ? "text/plain" : "application/octet-stream",
    isText,
  };
}
