import type { Range } from "../../spec/judges/piece.ts";
import type { Handle } from "../../spec/schemas/calls.ts";

/** Checks a range that a caller wants, and cuts it short at the artifact's end. */
export function spanOf({ offset, length }: Range, { byte_length }: Handle): Range {
  if (![offset, length].every((count) => Number.isSafeInteger(count) && count >= 0))
    throw new RangeError(`Offset ${offset} with length ${length} is no range.`);
  if (offset > byte_length) throw new RangeError(`Offset ${offset} is past the end, ${byte_length}.`);
  return { offset, length: Math.min(length, byte_length - offset) };
}
