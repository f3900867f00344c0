import fc from "fast-check";
import { type Fault, REFUSALS } from "../../../fixtures/msw/index.ts";
import { HUNG_MS } from "../../../spec/limits.ts";
import { Overdue } from "../../engine/check.ts";
import { property } from "../check.ts";
import type { ClientContext } from "../context.ts";
import { requireFault } from "../expect.ts";
import { anyMidway, MIDWAY, SIZE } from "./shapes.ts";

const GIVE_UP_MS = 10_000;
/** For a client that takes all of its time, and then closes its lease and exits. */
const MARGIN_MS = 1_500;

const KINDS = ["unavailable", ...REFUSALS] as const;

export async function expectGivingUp(context: ClientContext, fault: Fault): Promise<void> {
  // `unavailable` invites another try, so only a client that counts as hung has gone on for too long.
  const allowedMs = fault.kind === "unavailable" ? HUNG_MS : GIVE_UP_MS;
  const run = await context.endure({ ...fault, lasting: true }, allowedMs + MARGIN_MS);
  requireFault(run);
  if (!run.killed) return;
  throw new Overdue({
    message: `it did not give up on a lasting refusal (${fault.kind})`,
    expected: `exit 1 within ${allowedMs / 1000} s of the first refusal`,
    actual: `still running after ${context.stretched(allowedMs + MARGIN_MS) / 1000} s`,
  });
}

export const REFUSAL_CHECKS = [
  property({
    id: "a-lasting-refusal",
    covers: ["client.gives-up"],
    given: fc.record<Fault>({ kind: fc.constantFrom(...KINDS), at: fc.oneof(fc.constant("open" as const), anyMidway) }),
    examples: [
      { kind: "unavailable", at: "open" },
      ...KINDS.map((kind) => ({ kind, at: MIDWAY })),
      { kind: "revocation", at: "open" },
    ],
    cases: 1,
    async run(context, fault) {
      context.offer({ size: SIZE });
      await expectGivingUp(context, fault);
    },
  }),
];
