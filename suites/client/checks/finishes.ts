import fc from "fast-check";
import { type Binary, MIB, sizeFrom } from "../../../fixtures/generators/binary.ts";
import { type Dialect, type Fault, lawfulScript, type Script } from "../../../fixtures/msw/index.ts";
import { MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import { property } from "../check.ts";
import { expectFinished } from "../expect.ts";
import { binaryWith, SIZE } from "./shapes.ts";

export const UNFINISHED = "it did not finish against a lawful server";

const LAST_FIRST = [0, 1, 2, 3].map(
  (index): Fault => ({ kind: "delay", at: { byte: index * MAX_RANGE_BYTES }, delayMs: (4 - index) * 60 }),
);

const lawful = (
  binary: Binary,
  dialect?: Dialect,
  faults?: Fault[],
  transfer?: boolean,
): { binary: Binary; script: Script } => ({
  binary,
  script: { dialect, faults, transfer },
});

/** Run before all others. */
export const FIRST_DOWNLOAD = property({
  id: "first-download",
  covers: ["client.finishes"],
  given: fc.constant(null),
  async run(context) {
    context.offer({ size: 100 });
    expectFinished(await context.run(), UNFINISHED);
  },
});

export const FINISH_CHECKS = [
  property({
    id: "a-lawful-server",
    covers: ["client.finishes", "client.lawful-requests", "client.output"],
    given: binaryWith(lawfulScript),
    examples: [
      lawful({ size: MIB / 2 + 1, texture: "a hole of zeros" }),
      lawful({ size: 0 }),
      lawful({ size: 0 }, "plain", [], true),
      lawful({ size: SIZE, texture: "UTF-8 with a byte-order mark" }, "further fields", [], true),
      lawful({ size: 1, texture: "zeros at the edges" }),
      lawful({ size: 8_191, texture: "white space at the edges" }, "further fields"),
      lawful({ size: 8_192, texture: "base64 slashes" }, "no keep-alive", [], false),
      lawful({ size: 8_193, texture: "text with CR LF" }, "spaced and escaped"),
      lawful({ size: 24_576, texture: "UTF-8 with a byte-order mark" }, "in chunks"),
      lawful({ size: 65_536, texture: "equal ranges" }),
      lawful({ size: SIZE, texture: "every byte value" }, "plain", LAST_FIRST),
    ],
    cases: 2,
    async run(context, { binary, script }) {
      context.offer(binary);
      expectFinished(await context.run(script), UNFINISHED);
    },
  }),

  property({
    id: "a-rerun-after-success",
    covers: ["client.finishes"],
    given: sizeFrom(0),
    cases: 1,
    async run(context, size) {
      context.offer({ size });
      expectFinished(await context.run(), UNFINISHED);
      expectFinished(await context.run(), "it did not fetch the artifact a second time, after its output was removed");
    },
  }),
];
