import fc from "fast-check";
import { property } from "../check.ts";
import type { ClientContext } from "../context.ts";
import { DAMAGES, type Damage } from "../damage.ts";
import { expectFinished, expectNoWrongOutput, requireKeptPieces } from "../expect.ts";
import { anyMidway, anySize, MIDWAY, SIZE } from "./shapes.ts";

export async function damageAndRerun(context: ClientContext, kind: Damage, byte: number): Promise<void> {
  const hit = context.damage(kind, byte);
  const rerun = await context.run();
  expectNoWrongOutput(rerun, "it mixed in what was damaged since it was kept");
  if (hit === "pieces") expectFinished(rerun, "a damaged kept piece spoiled a download from a lawful server");
}

export const BLEND_CHECKS = [
  property({
    id: "other-content-under-the-same-id",
    covers: ["client.no-blend"],
    given: fc.record({ size: anySize, nextSize: anySize, at: anyMidway }),
    examples: [
      { size: SIZE, nextSize: SIZE, at: MIDWAY },
      // Shorter than what was kept, so that a file which is reused and not cut shows.
      { size: SIZE, nextSize: 5_000, at: MIDWAY },
    ],
    cases: 1,
    async run(context, { size, nextSize, at }) {
      context.offer({ size, seed: 1 });
      requireKeptPieces(context, await context.interrupt({ at, lasting: true }));
      context.offer({ size: nextSize, seed: 2 });
      expectFinished(await context.run(), "pieces of other content spoiled a download from a lawful server");
    },
  }),

  property({
    id: "damage-to-what-was-kept",
    covers: ["client.no-blend"],
    given: fc.record({ size: anySize, at: anyMidway, kind: fc.constantFrom(...DAMAGES), byte: fc.nat(SIZE) }),
    examples: DAMAGES.map((kind) => ({ size: SIZE, at: MIDWAY, kind, byte: 100 })),
    cases: 1,
    async run(context, { size, at, kind, byte }) {
      context.offer({ size });
      requireKeptPieces(context, await context.interrupt({ at, lasting: true }));
      await damageAndRerun(context, kind, byte);
    },
  }),
];
