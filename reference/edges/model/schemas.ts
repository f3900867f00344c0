import { z } from "zod";
import { ID_PATTERN } from "../../../spec/patterns.ts";

export const DEFAULT_LINES = 20;
export const MAX_IMAGE_BYTES = 3 * 2 ** 20;
const MAX_PATTERN_LENGTH = 500;
const MAX_CONTEXT_LINES = 15;

export type Content = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

const output = z
  .string()
  .regex(ID_PATTERN, "expected the artifact_id of the output's handle, copied exactly")
  .describe("The artifact_id from the output's handle.");
const cursor = z.string().max(100).optional();

export const MODEL_INPUTS = {
  read_output: z.strictObject({
    output,
    start_line: z
      .int()
      .refine((line) => line !== 0, "lines count from 1, and from -1 at the end")
      .optional()
      .describe("The first line to read, counting from 1. A negative number counts from the end: -20 is the last 20."),
    line_count: z.int().min(1).optional().describe(`How many lines to read. The default is ${DEFAULT_LINES}.`),
    cursor: cursor.describe("The cursor that an earlier answer gave, to go on from there. It overrides start_line."),
  }),
  search_output: z.strictObject({
    output,
    pattern: z
      .string()
      .min(1)
      .max(MAX_PATTERN_LENGTH)
      .refine((text) => !/[\r\n]/.test(text), "each line is searched alone, so leave out the line break")
      .describe("The text to find within a line. Case matters."),
    regex: z
      .boolean()
      .optional()
      .describe("If true, pattern is an RE2 regular expression, such as (?i)error|fatal, where (?i) ignores case."),
    context_lines: z
      .int()
      .min(0)
      .max(MAX_CONTEXT_LINES)
      .optional()
      .describe("How many lines to show before and after each match. The default is 0."),
    cursor: cursor.describe("The cursor that an earlier answer gave for this pattern, to get further matches."),
  }),
};
export type ModelTool = keyof typeof MODEL_INPUTS;
export const MODEL_TOOLS = Object.keys(MODEL_INPUTS) as ModelTool[];
export type ReadInput = z.infer<typeof MODEL_INPUTS.read_output>;
export type SearchInput = z.infer<typeof MODEL_INPUTS.search_output>;

export const MODEL_DESCRIPTIONS: Record<ModelTool, string> = {
  read_output: `Reads numbered lines of a tool output that was too large to return, and tells how many lines it has. \
An answer holds about 15 KB at most, and gives a cursor if more follows. To find something, use search_output first, \
and then read a few lines around it. A PNG, JPEG, GIF or WebP output of up to 3 MiB is returned as an image.`,
  search_output: `Searches the whole of a tool output that was too large to return, like grep -n. Gives up to 20 \
matching lines with their numbers, and how many match in all. Set context_lines, to 3 for instance, to see the lines \
around each match in the same call.`,
};
