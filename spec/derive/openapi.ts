import { z } from "zod";
import { ERROR_CODES, ledgerPath, STATUS_OF_CODE, TOOL_PATHS, TOOLS, type Tool } from "../protocol.ts";
import { Failure, INPUTS, successOf } from "../schemas/calls.ts";
import { Page, PageQuery } from "../schemas/ledger.ts";
import { Id } from "../schemas/values.ts";

/** The input side is the one that lets a response carry further fields. */
export const jsonSchemaOf = (schema: z.ZodType): z.core.JSONSchema.BaseSchema =>
  z.toJSONSchema(schema, { io: "input" });

function embedded(schema: z.ZodType): object {
  const { $schema: _dialect, ...rest } = jsonSchemaOf(schema);
  return rest;
}

const json = (schema: object): object => ({ "application/json": { schema } });

function responses(success: z.ZodType): object {
  const content = json({ $ref: "#/components/schemas/Failure" });
  const failures = ERROR_CODES.map((code) => STATUS_OF_CODE[code]).map((status) => [
    status,
    { description: ERROR_CODES.filter((code) => STATUS_OF_CODE[code] === status).join(" or "), content },
  ]);
  return {
    200: { description: "Success", content: json(embedded(success)) },
    ...Object.fromEntries(failures),
    413: { description: "invalid_input, for size", content },
  };
}

const callOperation = (tool: Tool): object => ({
  post: {
    operationId: tool,
    requestBody: { required: true, content: json(embedded(INPUTS[tool])) },
    responses: responses(successOf(tool)),
  },
});

const pageOperation = (operationId: string, ...pathParameters: object[]): object => ({
  get: {
    operationId,
    parameters: [
      ...pathParameters,
      ...Object.entries(PageQuery.shape).map(([name, schema]) => ({ name, in: "query", schema: embedded(schema) })),
    ],
    responses: responses(z.object({ data: Page })),
  },
});

export const openApi = (): object => ({
  openapi: "3.1.0",
  info: { title: "Checked range reads", version: "1" },
  security: [{ bearer: [] }],
  paths: {
    ...Object.fromEntries(TOOLS.map((tool) => [TOOL_PATHS[tool], callOperation(tool)])),
    [ledgerPath("events")]: pageOperation("list_events"),
    [ledgerPath("events", "{run_id}")]: pageOperation("list_run_events", {
      name: "run_id",
      in: "path",
      required: true,
      schema: embedded(Id),
    }),
  },
  components: {
    securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
    schemas: { Failure: embedded(Failure) },
  },
});
