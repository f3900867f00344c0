import { z } from "zod";
import {
  ERROR_CODES,
  ledgerPath,
  RUN_ID_HEADER,
  STATUS_OF_CODE,
  TOOL_PATHS,
  TOOLS,
  type Tool,
  transferPath,
} from "../protocol.ts";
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

const content = json({ $ref: "#/components/schemas/Failure" });

function refusals(): object {
  const failures = ERROR_CODES.map((code) => STATUS_OF_CODE[code]).map((status) => [
    status,
    { description: ERROR_CODES.filter((code) => STATUS_OF_CODE[code] === status).join(" or "), content },
  ]);
  return Object.fromEntries(failures);
}

const responses = (success: z.ZodType): object => ({
  200: { description: "Success", content: json(embedded(success)) },
  ...refusals(),
  413: { description: "invalid_input, for size", content },
});

const idInPath = (name: string): object => ({ name, in: "path", required: true, schema: embedded(Id) });
const header = (description: string): object => ({ description, schema: { type: "string" } });

function transferOperation(): object {
  const run = { [RUN_ID_HEADER]: { description: "The transfer's run.", schema: embedded(Id) } };
  const headers = {
    ...run,
    ETag: header("The quoted artifact_sha256."),
    "Repr-Digest": header("The SHA-256 of the whole artifact, as RFC 9530 has it."),
  };
  const conditions = {
    Range: "One range of bytes.",
    "If-Range": "The Range is ignored unless this is the ETag.",
    "If-Match": "The answer is 412 unless this matches the ETag strongly.",
  };
  const bytes = { "*/*": {} };
  return {
    get: {
      operationId: "transfer",
      description: "The `transfer` profile. A body that is cut off was refused or damaged on its way.",
      parameters: [
        idInPath("lease_id"),
        ...Object.entries(conditions).map(([name, text]) => ({ name, in: "header", ...header(text) })),
      ],
      responses: {
        200: { description: "The artifact's bytes", headers, content: bytes },
        206: {
          description: "A range of them",
          headers: { ...headers, "Content-Range": header("The bytes that the body holds.") },
          content: bytes,
        },
        304: { description: "If-None-Match matches", headers: run },
        412: { description: "If-Match does not match", headers: run },
        416: { description: "The Range is unsatisfiable", headers: run },
        ...refusals(),
      },
    },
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
    [ledgerPath("events", "{run_id}")]: pageOperation("list_run_events", idInPath("run_id")),
    [transferPath("{lease_id}")]: transferOperation(),
  },
  components: {
    securitySchemes: { bearer: { type: "http", scheme: "bearer" } },
    schemas: { Failure: embedded(Failure) },
  },
});
