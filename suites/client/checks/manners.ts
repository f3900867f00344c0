import fc from "fast-check";
import { sizeFrom } from "../../../fixtures/generators/binary.ts";
import { type Fault, SETBACKS } from "../../../fixtures/msw/index.ts";
import { Lacking, Violation } from "../../engine/check.ts";
import { property } from "../check.ts";
import type { ClientContext } from "../context.ts";
import { expectFinished, requireFault } from "../expect.ts";
import { anyByte, anyMidway, MIDWAY, SIZE } from "./shapes.ts";

/** By then the lease that a script with an expiry hands out has ended by the clock too. */
export const EXPIRED_MS = 1_600;

function requireLease({ server }: ClientContext): void {
  if (server.lawful.leases.size === 0) throw new Lacking("the client only peeks, and has no lease of its own");
}

export const MANNER_CHECKS = [
  property({
    id: "an-expiry-midway",
    covers: ["client.reopens"],
    given: anyMidway,
    cases: 1,
    async run(context, at) {
      context.offer({ size: SIZE });
      const run = await context.run({ faults: [{ kind: "expiry", at, delayMs: EXPIRED_MS }] });
      requireFault(run);
      requireLease(context);
      expectFinished(run, "it did not go on under a new lease");
    },
  }),

  property({
    id: "one-setback",
    covers: ["client.retries"],
    given: fc.record<Fault>({
      kind: fc.constantFrom(...SETBACKS),
      at: fc.oneof(anyByte, fc.constant("open" as const)),
    }),
    examples: [...SETBACKS.map((kind) => ({ kind, at: MIDWAY })), { kind: "dropped connection", at: "open" }],
    cases: 1,
    async run(context, fault) {
      context.offer({ size: SIZE });
      const run = await context.run({ faults: [fault] });
      requireFault(run);
      expectFinished(run, `it did not get over one setback (${fault.kind})`);
    },
  }),

  property({
    id: "leases-after-a-download",
    covers: ["client.closes"],
    given: sizeFrom(1),
    cases: 1,
    async run(context, size) {
      context.offer({ size });
      expectFinished(await context.run(), "it did not finish against a lawful server", "client.finishes");
      requireLease(context);
      const leases = [...context.server.lawful.leases.values()];
      const open = leases.filter(({ state, endsAt }) => state === "open" && endsAt > Date.now()).length;
      if (open > 0) throw new Violation({ message: "it left a lease open", expected: "none", actual: `${open} open` });
    },
  }),
];
