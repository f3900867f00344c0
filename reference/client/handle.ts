import { fieldsOf, show } from "../../spec/judges/finding.ts";
import { HASH_PATTERN, ID_PATTERN } from "../../spec/patterns.ts";
import type { Handle } from "../../spec/schemas/calls.ts";

/** Checks a handle that came from outside, and drops further fields. Loading the schema would slow every start. */
export function checkHandle(value: unknown): Handle {
  const { artifact_id, artifact_sha256, byte_length } = fieldsOf(value);
  const wrong = (name: string, actual: unknown, expected: string): Error =>
    new TypeError(`The handle's ${name} is ${show(actual)}, and must be ${expected}.`);
  if (typeof artifact_id !== "string" || !ID_PATTERN.test(artifact_id)) {
    throw wrong("artifact_id", artifact_id, "a lower-case UUID");
  }
  if (typeof artifact_sha256 !== "string" || !HASH_PATTERN.test(artifact_sha256)) {
    throw wrong("artifact_sha256", artifact_sha256, "64 lower-case hex digits");
  }
  if (typeof byte_length !== "number" || !Number.isSafeInteger(byte_length) || byte_length < 0) {
    throw wrong("byte_length", byte_length, "a whole number");
  }
  return { artifact_id, artifact_sha256, byte_length };
}
