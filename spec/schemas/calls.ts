import { z } from "zod";
import { MAX_RANGE_BYTES, MAX_TTL_SECONDS } from "../limits.ts";
import { ERROR_CODES, type Tool } from "../protocol.ts";
import { Count, Hash, Id } from "./values.ts";

const schema_version = z.literal(1).describe("Always 1.");
const lease_id = Id.describe("The lease's id: a lower-case UUID that the opener picks.");
const artifact_sha256 = Hash.describe("The SHA-256 of the whole artifact.");

/** What a caller must know of an artifact to read it. */
export const Handle = z.object({
  artifact_id: Id.describe("The retained artifact's id."),
  artifact_sha256,
  byte_length: Count.describe("The length of the whole artifact in bytes."),
});
export type Handle = z.infer<typeof Handle>;

const range = {
  offset: Count.describe("The first byte to read, from 0 to byte_length."),
  length: z.int().min(1).max(MAX_RANGE_BYTES).describe("How many bytes to read. Fewer come back at the end."),
};

export const INPUTS = {
  open_read: z.strictObject({
    schema_version,
    lease_id,
    ...Handle.shape,
    ttl_seconds: z.int().min(1).max(MAX_TTL_SECONDS).describe("How long the lease lasts. Nothing extends it."),
  }),
  read_range: z.strictObject({ schema_version, lease_id, artifact_sha256, ...range }),
  close_read: z.strictObject({ schema_version, lease_id, artifact_sha256 }),
  peek: z.strictObject({ schema_version, ...Handle.shape, ...range }),
};
export type Input<T extends Tool> = z.infer<(typeof INPUTS)[T]>;

const RangeResult = z.object({
  schema_version,
  lease_id,
  ...Handle.shape,
  offset: range.offset,
  requested_length: Count,
  returned_length: Count.describe("min(length, byte_length - offset)."),
  data_base64: z.string().describe("The bytes, in standard padded base64."),
  range_sha256: Hash.describe("The SHA-256 of the raw returned bytes."),
  range_ends_at_eof: z.boolean().describe("True if the range ends at the artifact's end."),
  verified_byte_length: Count.describe("Bytes checked against artifact_sha256 for this read: all of them."),
  read_calls: Count.describe("Read calls made by the pass that verified this range."),
  maximum_read_request_bytes: Count.describe("The most that one of those calls asked for."),
});

export const RESULTS = {
  open_read: z.object({
    schema_version,
    lease_id,
    ...Handle.shape,
    media_type: z.string(),
    expires_at_epoch: Count.describe("When the lease ends, in seconds since 1970."),
    max_range_bytes: Count.describe("Always 8192."),
    read_block_bytes: Count.describe("The most that a pass asks of storage at a time; at most 65536."),
    // A server of an earlier spec may have a further field of this name, in any form.
    transfer: z.boolean().optional().catch(undefined).describe("True if the server has the transfer endpoint."),
  }),
  read_range: RangeResult,
  close_read: z.object({
    schema_version,
    lease_id,
    artifact_sha256,
    state: z.string().describe('Always "closed".'),
    artifact_deleted: z.boolean().describe("Always false."),
  }),
  peek: RangeResult,
};
export type Result<T extends Tool> = z.infer<(typeof RESULTS)[T]>;

export const Failure = z.object({
  run_id: Id.nullable(),
  error: z.object({ code: z.enum(ERROR_CODES), message: z.string() }),
});
export type Failure = z.infer<typeof Failure>;

export const successOf = (tool: Tool): z.ZodObject => z.object({ run_id: Id, data: RESULTS[tool] });
export type Envelope<T extends Tool = Tool> = { run_id: string; data: Result<T> } | Failure;
