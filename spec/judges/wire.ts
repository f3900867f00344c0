import type { z } from "zod";
import { INLINE_LIMIT_BYTES, MAX_BLOCK_BYTES } from "../limits.ts";
import { ID_PATTERN } from "../patterns.ts";
import { type ErrorCode, STATUS_OF_CODE, type Tool } from "../protocol.ts";
import type { RequirementId } from "../requirements.ts";
import { RESULTS } from "../schemas/calls.ts";
import { cut, type Fields, type Finding, fieldsOf, finding, show } from "./finding.ts";
import type { CallExchange, Outcome, Reply } from "./history.ts";

const MAY_HAVE_NO_RUN: Outcome[] = ["unauthenticated", "invalid_input", "unavailable"];

export const showReply = ({ status, body, text }: Reply): string =>
  `${status === undefined ? "" : `${status} `}${body === undefined ? cut(JSON.stringify(text ?? ""), 300) : show(body)}`;

/** The first way in which a value is not of its schema. */
export function* judgeShape(
  requirement: RequirementId,
  what: string,
  schema: z.ZodType,
  value: unknown,
): Iterable<Finding> {
  const issue = schema.safeParse(value).error?.issues[0];
  if (!issue) return;
  const actual = issue.path.reduce((inner, key) => fieldsOf(inner)[String(key)], value);
  yield finding(
    requirement,
    `${issue.path.join(".") || "the whole"} of ${what} is malformed`,
    issue.message,
    show(actual),
  );
}

export function* judgeEnvelope(requirement: RequirementId, reply: Reply, outcome: Outcome): Iterable<Finding> {
  const body = fieldsOf(reply.body);
  const wrong = (message: string, expected: string): Finding =>
    finding(requirement, message, expected, showReply(reply));
  if (outcome === "garbage")
    yield wrong("the answer is no envelope", "JSON with data, or with an error of a known code");
  else if (outcome === "ok") return;
  else if (typeof fieldsOf(body.error).message !== "string") yield wrong("the error has no message", "a string");
  else if ("data" in body) yield wrong("a failure has data", "no data field");
}

export function* judgeStatus(
  requirement: RequirementId,
  reply: Reply,
  outcome: Outcome,
  oversized = false,
): Iterable<Finding> {
  if (outcome === "garbage") return;
  const { status, isError } = reply;
  const expected = outcome === "ok" ? 200 : STATUS_OF_CODE[outcome as ErrorCode];
  if (status !== undefined && status !== expected && !(oversized && outcome === "invalid_input" && status === 413)) {
    yield finding(requirement, `the status does not fit the outcome, ${outcome}`, String(expected), String(status));
  }
  if (isError === (outcome === "ok")) {
    yield finding(requirement, `isError does not fit the outcome, ${outcome}`, String(!isError), String(isError));
  }
}

function* judgeRunId({ outcome }: CallExchange, reply: Reply): Iterable<Finding> {
  const { run_id } = fieldsOf(reply.body);
  if (outcome === "garbage" || (typeof run_id === "string" && ID_PATTERN.test(run_id))) return;
  if (run_id === undefined)
    yield finding("wire.envelope", "the envelope has no run_id", "an id or null", showReply(reply));
  else if (run_id !== null || !MAY_HAVE_NO_RUN.includes(outcome)) {
    yield finding("wire.run-id", `the outcome ${outcome} has no lawful run_id`, "a lower-case UUID", show(run_id));
  }
}

/** JSON.parse reads 5.0 as 5, but a client in a typed language refuses it. */
function* judgeIntegerText(tool: Tool, data: Fields, text = ""): Iterable<Finding> {
  const from = text.length > 1_000 ? text.replace(String(data.data_base64), "") : text;
  for (const [, name = "", literal] of from.matchAll(/"(\w+)"\s*:\s*(\d+[.eE][\d+eE]+)/g)) {
    if (name in RESULTS[tool].shape && data[name] === Number(literal)) {
      yield finding("wire.result-fields", `${name} is not written as an integer`, show(data[name]), String(literal));
    }
  }
}

export function* judgeContentType({ contentType, body }: Reply): Iterable<Finding> {
  if (contentType === undefined || body === undefined || /^application\/([\w.-]+\+)?json\s*(;|$)/i.test(contentType))
    return;
  yield finding(
    "wire.content-type",
    "JSON is sent as another type",
    "application/json",
    contentType || "no Content-Type",
  );
}

/** Judges the form of any answer to a call. */
export function* judgeWire(call: CallExchange, reply: Reply, oversized: boolean): Iterable<Finding> {
  if (call.excused) return;
  yield* judgeEnvelope("wire.envelope", reply, call.outcome);
  yield* judgeStatus("wire.status", reply, call.outcome, oversized);
  yield* judgeRunId(call, reply);
  yield* judgeContentType(reply);
  const size = reply.byteLength ?? new TextEncoder().encode(JSON.stringify(reply.body)).length;
  if (size > INLINE_LIMIT_BYTES) {
    yield finding(
      "wire.inline-limit",
      "the response is too long",
      `at most ${INLINE_LIMIT_BYTES} bytes`,
      `${size} bytes`,
    );
  }
  if (call.outcome !== "ok" || call.tool === "transfer") return;
  yield* judgeShape("wire.result-fields", `the result of ${call.tool}`, RESULTS[call.tool], call.data);
  yield* judgeIntegerText(call.tool, call.data, reply.text);
}

/** Judges what a read says of its pass. `blockBytes` is what the lease's open said. */
export function* judgeBlocks(result: Fields, byteLength: number, blockBytes = MAX_BLOCK_BYTES): Iterable<Finding> {
  const [calls, most] = [Number(result.read_calls), Number(result.maximum_read_request_bytes)];
  const limit = Math.min(blockBytes, MAX_BLOCK_BYTES);
  if (most > limit)
    yield finding("pass.blocks", "maximum_read_request_bytes is too high", `at most ${limit}`, String(most));
  if (calls * most < byteLength) {
    yield finding(
      "pass.blocks",
      "the pass's counts cannot cover the source",
      `at least ${byteLength} bytes`,
      `${calls} calls of ${most} bytes`,
    );
  }
}
