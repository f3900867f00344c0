import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { BLOCK_BYTES, BlockTags } from "./tags.ts";

const source = randomBytes(3 * BLOCK_BYTES + 5);

test("however the source is cut, each block of a span matches, and none with a changed bit", () => {
  const position = fc.oneof(fc.nat(source.length), fc.constantFrom(0, BLOCK_BYTES, 2 * BLOCK_BYTES, source.length));
  const property = fc.property(position, position, fc.integer({ min: 5_000, max: 3e6 }), fc.nat(), (a, b, cut, at) => {
    const [offset, end] = [Math.min(a, b), Math.max(a, b)];
    const tags = new BlockTags({ offset, length: end - offset });
    for (let start = 0; start < source.length; start += cut) tags.note(source.subarray(start, start + cut));
    for (let index = 0, start = offset; start < end; index++, start += BLOCK_BYTES) {
      const block = Buffer.from(source.subarray(start, Math.min(start + BLOCK_BYTES, end)));
      expect(tags.matches(index, block)).toBe(true);
      expect(tags.matches(index + 1, block)).toBe(false);
      block[at % block.length] ^= 1;
      expect(tags.matches(index, block)).toBe(false);
    }
  });
  fc.assert(property, { numRuns: 40 });
});
