import fc from "fast-check";
import { MIB } from "../../../fixtures/generators/binary.ts";
import { type Fault, faultyScript } from "../../../fixtures/msw/index.ts";
import { Inconclusive } from "../../engine/check.ts";
import { property } from "../check.ts";
import type { ClientContext } from "../context.ts";
import { expectFinished } from "../expect.ts";
import { anySize, binaryWith, MIDWAY, SIZE } from "./shapes.ts";

/** The larger the file, the longer it is partial while it is written. */
const SIZES_TO_CATCH_A_WRITE = [MIB, MIB, 4 * MIB, 4 * MIB, 8 * MIB];

const ODD_FAULTS: Fault[] = [
  { kind: "error page", at: "open" },
  { kind: "page with status 200", at: "open" },
  { kind: "dropped connection", at: "close" },
  { kind: "revocation", at: "close" },
  { kind: "policy change", at: MIDWAY },
  { kind: "expiry", at: MIDWAY },
  { kind: "forged byte", at: MIDWAY },
];

/** Downloads ever larger artifacts, for as long as the output is changed in place and yet not seen to be partial. */
export async function watchOutputAppear(context: ClientContext, firstSize: number): Promise<void> {
  for (const size of [firstSize, ...SIZES_TO_CATCH_A_WRITE]) {
    context.offer({ size });
    const run = await context.run();
    expectFinished(run, "it did not finish against a lawful server", "client.finishes");
    // A change in place may be only one of the file's mode, so it takes the sight of a partial file to accuse.
    if (!run.changedInPlace || context.steps.findings.length > 0) return;
    if (!context.alone) throw new Inconclusive("it takes a quiet machine to watch the output being written");
    context.forget();
  }
}

// The context holds every run to these requirements. The checks only bring the situations about.
export const OUTPUT_CHECKS = [
  property({
    id: "any-faults",
    covers: ["client.output", "client.lawful-requests"],
    given: binaryWith(faultyScript),
    examples: ODD_FAULTS.map((fault) => ({ binary: { size: SIZE }, script: { faults: [fault] } })),
    cases: 4,
    async run(context, { binary, script }) {
      context.offer(binary);
      await context.run(script);
    },
  }),

  property({
    id: "a-kill-at-a-byte",
    covers: ["client.no-partial-file"],
    given: fc.nat(SIZE - 1),
    examples: [SIZE - 1],
    cases: 1,
    async run(context, byte) {
      context.offer({ size: SIZE });
      const run = await context.interrupt({ at: { byte } });
      if (!run.calls.some(({ fault }) => fault)) throw new Inconclusive(`the client never asked for byte ${byte}`);
    },
  }),

  property({
    id: "the-output-appears-whole",
    covers: ["client.no-partial-file"],
    given: anySize,
    cases: 1,
    run: watchOutputAppear,
  }),
];
