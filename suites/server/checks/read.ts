import { hash } from "node:crypto";
import fc from "fast-check";
import {
  anyBinary,
  BOUNDARY_SIZES,
  bytesOf,
  LARGE_BYTES,
  MIB,
  TEXTURE_NAMES,
  unique,
} from "../../../fixtures/generators/binary.ts";
import { type Damage, flip } from "../../../fixtures/generators/damage.ts";
import { anyReading, at, delivery, readings, tiling } from "../../../fixtures/generators/ranges.ts";
import type { Range } from "../../../spec/judges/piece.ts";
import { LEAST_MAX_ARTIFACT_BYTES, MAX_BLOCK_BYTES, MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import { Inconclusive, Violation } from "../../engine/check.ts";
import { times } from "../../targets/loops.ts";
import { expectRefusal, expectSuccess, expectThat } from "../case/expect.ts";
import { CutOff } from "../case/retrying-transport.ts";
import { property } from "../check.ts";
import { REVOCATION_KINDS, revocation, revoke } from "./support/revocation.ts";
import { fixed, only, otherHash, READINGS, SMALL } from "./support/shapes.ts";
import { expectRebuilt, expectSlice } from "./support/slices.ts";

/** The first and last bytes, ranges that end at, before and past the end, and one across a block boundary. */
function edgesOf(size: number): Range[] {
  const ranges = [
    at(0),
    at(size - 1, 1),
    at(size - 2, 1),
    at(size - 1, 2),
    at(size - MAX_RANGE_BYTES),
    at(MAX_BLOCK_BYTES - 1, 2),
  ];
  return ranges.filter(({ offset }) => offset >= 0 && offset <= size);
}

const PAST_THE_END = [1, 2, MAX_RANGE_BYTES, 2 ** 31, 2 ** 32, 2 ** 52];

export const READ_CHECKS = [
  property({
    id: "slices",
    covers: [
      "read.result",
      "read.bytes",
      "read.length",
      "read.range-hash",
      "read.end-flag",
      "wire.base64",
      "pass.blocks",
    ],
    given: readings(1, 4),
    cases: 25,
    examples: [
      ...TEXTURE_NAMES.map((texture) => ({
        binary: { size: 70_000, texture, mediaType: texture === "a gzip header" ? "application/gzip" : "text/plain" },
        ranges: [at(0), at(0, 4), at(8_192, 57), at(65_536)],
      })),
      ...BOUNDARY_SIZES.map((size) => ({ binary: { size }, ranges: edgesOf(size) })),
      { binary: { size: 300_000, texture: "a hole of zeros" }, ranges: [at(65_536), at(131_000), at(262_144)] },
    ],
    async run(context, { binary, ranges }) {
      const { lease } = await context.leased(binary);
      for (const range of ranges) await lease.mustRead(range);
      context.steps.trust(
        "the counts are the server's own: the harness sees its read calls only where it launches it, on Linux, with a `path`",
        ["pass.blocks"],
      );
    },
  }),

  property({
    id: "hashes-that-begin-with-zeros",
    // A hash that passes through a number loses them.
    covers: ["read.range-hash"],
    ...fixed,
    async run(context) {
      const isRare = (size: number): boolean => hash("sha256", bytesOf({ size })).startsWith("00");
      let size = 1;
      while (!isRare(size)) size++;
      await (await context.leased({ size })).lease.mustRead(at(0));
    },
  }),

  property({
    id: "read-at-the-end",
    covers: ["read.at-end"],
    given: fc.record({ binary: anyBinary, length: fc.constantFrom(1, MAX_RANGE_BYTES), kind: revocation }),
    examples: [0, 10, MAX_BLOCK_BYTES].flatMap((size) =>
      REVOCATION_KINDS.map((kind) => ({ binary: { size }, length: 1 as const, kind })),
    ),
    async run(context, { binary, length, kind }) {
      const { lease } = await context.leased(binary);
      expectSlice(await lease.read(at(binary.size, length)));
      const codes = await revoke(lease, kind);
      expectRefusal(await lease.read(at(binary.size, length)), codes);
    },
  }),

  property({
    id: "read-at-the-end-is-verified",
    covers: ["read.at-end"],
    ...only<Damage>(flip(0), flip(999), { kind: "remove" }),
    async run(context, damage) {
      const { artifact, lease } = await context.leased(unique(1_000));
      await artifact.damage(damage);
      expectRefusal(
        await lease.read(at(1_000, 1)),
        damage.kind === "remove" ? "source_unavailable" : "integrity_failed",
      );
    },
  }),

  property({
    id: "read-past-the-end",
    covers: ["read.past-end"],
    given: fc.record({
      binary: anyBinary,
      by: fc.oneof(fc.integer({ min: 1, max: 70_000 }), fc.constantFrom(...PAST_THE_END)),
    }),
    examples: [
      ...PAST_THE_END.map((by) => ({ binary: { size: 10 }, by })),
      ...[0, MAX_RANGE_BYTES].map((size) => ({ binary: { size }, by: 1 })),
    ],
    async run(context, { binary, by }) {
      const { lease } = await context.leased(binary);
      expectRefusal(await lease.read(at(binary.size + by, 1)), "invalid_input");
      // A whole power of two, which a narrow integer takes for 0.
      if (by > binary.size) expectRefusal(await lease.read(at(by, 1)), "invalid_input");
      await lease.mustRead(at(0, 1));
    },
  }),

  property({
    id: "read-with-a-wrong-hash",
    covers: ["read.pin"],
    given: fc.record({ reading: anyReading, digit: fc.nat(63), ofAnother: fc.boolean() }),
    examples: READINGS.map((reading, index) => ({ reading, digit: index === 0 ? 63 : 0, ofAnother: index === 1 })),
    async run(context, { reading: { binary, range }, digit, ofAnother }) {
      const { owner, artifact, lease } = await context.leased(binary);
      const another = ofAnother ? await owner.open(await owner.retain(unique(binary.size + 16))) : undefined;
      const change = { artifact_sha256: another?.artifact.sha256 ?? otherHash(artifact.sha256, digit) };
      expectRefusal(await lease.read(range, change), "state_mismatch");
      await lease.mustRead(range);
      expectRefusal(await lease.read(range, change), "state_mismatch");
    },
  }),

  property({
    id: "shuffled-ranges-rebuild",
    covers: ["read.any-order"],
    given: fc.tuple(delivery, fc.boolean()),
    examples: [
      [
        {
          binary: SMALL,
          ranges: [at(5_000, 16), at(100, 16), at(100, 32), at(100, 8), ...tiling(SMALL.size).reverse(), at(0)],
        },
        false,
      ],
      [{ binary: { size: 140_000 }, ranges: tiling(140_000, 8_000, 100) }, true],
    ],
    async run(context, [{ binary, ranges }, atOnce]) {
      const { artifact, lease } = await context.leased(binary);
      const reads = atOnce ? await Promise.all(ranges.map((range) => lease.read(range))) : [];
      for (const range of ranges.slice(reads.length)) reads.push(await lease.read(range));
      expectRebuilt(artifact, reads);
    },
  }),

  property({
    id: "many-readers-at-once",
    covers: ["read.any-order"],
    given: readings(2, 12),
    examples: [
      {
        binary: { size: 140_000 },
        ranges: times(48, (index) => at(61_000 + (index >> 2) * 700, 8_192 - (index % 4) * 2_000)),
      },
      { binary: { size: MIB }, ranges: times(96, (index) => at(((index * 37) % 96) * 10_900)) },
    ],
    async run(context, { binary, ranges }) {
      const { owner, artifact, lease } = await context.leased(binary);
      const leases = [
        lease,
        await owner.open(await owner.retain({ ...binary, seed: 10_000 })),
        await owner.open(artifact),
        lease,
      ];
      const reads = ranges.map((range, index) => (leases[index % leases.length] ?? lease).read(range));
      for (const read of await Promise.all(reads)) expectSlice(read);
    },
  }),

  property({
    id: "large-artifacts",
    covers: ["read.sizes", "read.length", "read.bytes"],
    cost: ["much work"],
    ...only(MIB - 1, MIB, 5 * MIB + 3, LARGE_BYTES),
    async run(context, wanted) {
      const { maxArtifactBytes, effort } = context.settings;
      expectThat(
        maxArtifactBytes >= LEAST_MAX_ARTIFACT_BYTES,
        "max_artifact_bytes is too low",
        `at least ${LEAST_MAX_ARTIFACT_BYTES}`,
        maxArtifactBytes,
      );
      // The limit itself is tried wherever that is affordable.
      const largest =
        maxArtifactBytes <= 4 * LARGE_BYTES ? maxArtifactBytes : LARGE_BYTES * Math.min(Math.ceil(effort), 4);
      const size = wanted === LARGE_BYTES ? largest : Math.min(wanted, maxArtifactBytes);
      const { owner, artifact } = await context.retained({ size }).catch((error) => {
        if (!(error instanceof Inconclusive) || error instanceof CutOff) throw error;
        throw new Violation({
          message: `${size} bytes could not be retained`,
          expected: "an artifact",
          actual: error.message,
        });
      });
      const lease = owner.lease(artifact);
      expectSuccess(await lease.open());
      // Servers store and read in parts, whose sizes are round in base two or ten.
      const seams = [...times(10, (power) => 2 ** (17 + power)), 1_000_000, 5 * MIB].filter((seam) => seam < size);
      const ranges = [...edgesOf(size), ...seams.map((seam) => at(seam - 100)), at(size, 1)];
      for (const read of await Promise.all(ranges.map((range) => lease.read(range)))) expectSlice(read);
    },
  }),
];
