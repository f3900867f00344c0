import fc from "fast-check";
import { anyBinary, type Binary } from "../../../fixtures/generators/binary.ts";
import type { Place, Script } from "../../../fixtures/msw/index.ts";
import { MAX_RANGE_BYTES } from "../../../spec/limits.ts";

/** A client needs five reads or more for it, of which the last is short. */
export const SIZE = 4 * MAX_RANGE_BYTES + 1_001;

/** Some pieces have been sent by then, and some are to come, whatever their size and order. */
export const MIDWAY: Place = { after: MAX_RANGE_BYTES + 1 };

/** Nothing bounds how long a client may ask again for what it finds bad. */
export const ENOUGH_MS = 2_000;

export const anySize = fc.integer({ min: SIZE, max: 2 * SIZE });
export const anyMidway: fc.Arbitrary<Place> = fc.record({ after: fc.integer({ min: 1, max: 2 * MAX_RANGE_BYTES }) });
export const anyByte: fc.Arbitrary<Place> = fc.record({ byte: fc.nat(SIZE - 1) });

export const binaryWith = (
  script: (size: number) => fc.Arbitrary<Script>,
): fc.Arbitrary<{ binary: Binary; script: Script }> =>
  anyBinary.chain((binary) => fc.record({ binary: fc.constant(binary), script: script(binary.size) }));
