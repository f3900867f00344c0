import fc from "fast-check";
import { unique } from "../../../fixtures/generators/binary.ts";
import { type Damage, flip } from "../../../fixtures/generators/damage.ts";
import { anyReading } from "../../../fixtures/generators/ranges.ts";
import { keepBusy, times, upTo } from "../../targets/loops.ts";
import { expectOutcome, expectRefusal, expectSuccess } from "../case/expect.ts";
import { property } from "../check.ts";
import type { Answer } from "../history/answer.ts";
import { revoke } from "./support/revocation.ts";
import { BOTH, every, only, READINGS, SMALL, WARM_AND_COLD, warmth, wrongPin } from "./support/shapes.ts";

const DAMAGES: Damage[] = [flip(7), { kind: "cut", to: 1 }, { kind: "remove" }];

export const CLOSE_CHECKS = [
  property({
    id: "read-after-a-close",
    covers: ["close.ends-lease", "close.result"],
    given: warmth,
    examples: WARM_AND_COLD,
    async run(context, { reading: { binary, range }, warm }) {
      const { lease } = await context.leased(binary);
      if (warm) await lease.mustRead(range);
      const codes = await revoke(lease, "close");
      expectRefusal(await lease.read(range), codes);
    },
  }),

  property({
    id: "reads-and-opens-racing-a-close",
    covers: ["close.ends-lease"],
    given: fc.record({ readers: fc.integer({ min: 1, max: 4 }), retries: fc.nat(2) }),
    examples: [{ readers: 4, retries: 2 }],
    async run(context, { readers, retries }) {
      const { lease } = await context.leased(SMALL);
      const reads: Answer[] = [];
      const racing = context.background(
        keepBusy(readers, upTo(2 * readers), async () => reads.push(await lease.read())),
      );
      // A call that loaded the lease before the close must not write it back as open.
      const [close] = await Promise.all([lease.close(), ...times(retries, () => lease.open()), racing]);
      expectSuccess(close, "close.result");
      for (const read of [...reads, await lease.read()]) {
        expectOutcome(read, read.sentAt > close.answeredAt ? ["scope_denied"] : ["ok", "scope_denied"]);
      }
    },
  }),

  property({
    id: "repeated-closes",
    covers: ["close.idempotent"],
    given: fc.integer({ min: 1, max: 6 }),
    examples: [1, 6],
    async run(context, atOnce) {
      const { lease } = await context.leased(SMALL);
      for (const close of await Promise.all(times(atOnce, () => lease.close())))
        expectSuccess(close, atOnce === 1 ? "close.result" : undefined);
      expectSuccess(await lease.close());
      expectRefusal(await lease.read(), "scope_denied");
      expectSuccess(await lease.close());
    },
  }),

  property({
    id: "close-of-a-damaged-artifact",
    covers: ["close.damaged"],
    ...every({ readFirst: BOTH, damage: DAMAGES }),
    async run(context, { damage, readFirst }) {
      const { artifact, lease } = await context.leased(unique(1_000));
      await artifact.damage(damage);
      if (readFirst) await lease.read();
      expectSuccess(await lease.close());
    },
  }),

  property({
    id: "close-spares-the-rest",
    covers: ["close.alone"],
    given: fc.record({
      reading: anyReading,
      other: fc.constantFrom("own", "colleague's", "none"),
      closes: fc.integer({ min: 1, max: 2 }),
    }),
    examples: (["own", "colleague's", "none"] as const).flatMap((other) =>
      READINGS.slice(0, 1).map((reading) => ({ reading, other, closes: 2 })),
    ),
    async run(context, { reading: { binary, range }, other, closes }) {
      const { owner, artifact, lease } = await context.leased(binary);
      const spared =
        other === "none" ? undefined : await (other === "own" ? owner : await owner.colleague()).open(artifact);
      await lease.mustClose();
      if (closes > 1) await lease.close();
      if (spared) expectSuccess(await spared.read(range));
      const later = owner.lease(artifact);
      expectSuccess(await later.open());
      expectSuccess(await later.read(range));
    },
  }),

  property({
    id: "refused-closes",
    covers: ["close.refused"],
    ...only(0, 32, 63),
    async run(context, digit) {
      const { artifact, lease } = await context.leased(SMALL);
      expectRefusal(await lease.close(wrongPin(artifact, digit)), "state_mismatch");
      expectRefusal(await lease.close({ schema_version: 2 }), "invalid_input", "input.bounds");
      expectSuccess(await lease.read());
      await lease.mustClose();
      expectRefusal(await lease.close(wrongPin(artifact, digit)), "state_mismatch");
    },
  }),
];
