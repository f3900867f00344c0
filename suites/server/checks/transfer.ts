import fc from "fast-check";
import { anyBinary, type Binary, MIB, sizeFrom, TEXTURE_NAMES, unique } from "../../../fixtures/generators/binary.ts";
import { type Change, type Damage, damageAnywhere, damagedLength, flip } from "../../../fixtures/generators/damage.ts";
import { at } from "../../../fixtures/generators/ranges.ts";
import {
  type Asking,
  anyAsking,
  conditionalAsking,
  headersOf,
  PRECONDITION_NAMES,
  RANGE_FORM_NAMES,
  rangeAsking,
} from "../../../fixtures/generators/transfers.ts";
import { progressOf } from "../../../spec/judges/events.ts";
import { isLast } from "../../../spec/judges/history.ts";
import { LEAST_TRANSFERS_AT_ONCE, MAX_BLOCK_BYTES } from "../../../spec/limits.ts";
import { times } from "../../targets/loops.ts";
import type { Lease } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { DAMAGED, expectRefusal, expectSame, expectThat } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { property } from "../check.ts";
import { type Ending, end, endingsFor } from "./support/revocation.ts";
import { BOTH, every, fixed, only, SMALL } from "./support/shapes.ts";
import { endedRunOf, expectWhole, runOf } from "./support/transfers.ts";

/** Each way of answering, since a server may decide access, or record a run, on some of them alone. */
const EACH_STATUS: Asking[] = [
  {},
  { form: "between two points" },
  { form: "from the end" },
  { precondition: "a stale If-Match" },
  { precondition: "If-None-Match" },
  { form: "from a point on", precondition: "If-Range" },
];
const ACTIVE_TYPES = ["text/html", "image/svg+xml", "application/xhtml+xml", "text/xml", "application/xml"];
const AROUND_SEAMS = [MAX_BLOCK_BYTES, MIB, 2 * MIB].flatMap((seam) => [seam - 1, seam, seam + 1]);

const ask = (lease: Lease, asking: Asking): ReturnType<Lease["transfer"]> =>
  lease.transfer(headersOf(asking, lease.artifact.handle));

const withinLimit = ({ settings }: CaseContext, binary: Binary): Binary => ({
  ...binary,
  size: Math.min(binary.size, settings.maxArtifactBytes),
});

async function servesEach(context: CaseContext, { size, askings }: { size: number; askings: Asking[] }): Promise<void> {
  const { lease } = await context.leased(withinLimit(context, { size }));
  for (const asking of askings) await expectWhole(await ask(lease, asking));
}

const asked = (asking: fc.Arbitrary<Asking>): fc.Arbitrary<{ size: number; askings: Asking[] }> =>
  fc.record({
    size: fc.oneof(sizeFrom(0), fc.integer({ min: MIB, max: 3 * MIB })),
    askings: fc.array(asking, { minLength: 1, maxLength: 8, size: "max" }),
  });

async function refusedDuringThePass(context: CaseContext, kind: Ending, asking: Asking): Promise<void> {
  const held = context.settings.hooks.holdsTransfers === true;
  const { answer, seen } = await midPass(
    context,
    SMALL,
    async ({ owner, artifact }) => {
      const lease = await owner.open(artifact, kind === "expiry" ? context.ttl(1) : undefined);
      const send = (): ReturnType<typeof ask> => ask(lease, asking);
      return kind === "expiry" ? { send, until: lease.latestEnd } : { send, meanwhile: () => end(lease, kind) };
    },
    held,
  );
  expectRefusal(answer, seen ?? "scope_denied");
}

export const TRANSFER_CHECKS = [
  property({
    id: "transfer-is-offered",
    covers: ["transfer.offered"],
    ...only(0, 100, 200_000),
    async run(context, size) {
      const { lease } = await context.leased({ size });
      for (const open of [lease.opened, await lease.open()])
        expectSame(open?.data.transfer, true, "the result of an open does not offer a transfer");
    },
  }),

  property({
    id: "whole-transfers",
    covers: ["transfer.bytes", "transfer.validators"],
    given: anyBinary,
    examples: [
      ...[0, 1, 16_385, ...AROUND_SEAMS].map((size) => ({ size })),
      ...TEXTURE_NAMES.map((texture) => ({ size: 20_000, texture, mediaType: "text/plain" })),
    ],
    async run(context, binary) {
      const { lease } = await context.leased(withinLimit(context, binary));
      await expectWhole(await lease.transfer());
      await lease.mustRead();
      await expectWhole(await ask(lease, { form: "a suffix" }), "transfer.range");
      await expectWhole(await lease.transfer());
    },
  }),

  property({
    id: "transfers-at-once",
    covers: ["transfer.bytes"],
    given: fc.array(anyAsking, { maxLength: LEAST_TRANSFERS_AT_ONCE / 2 }),
    examples: [times(LEAST_TRANSFERS_AT_ONCE / 2, () => ({}))],
    cases: 1,
    async run(context, askings) {
      const both = await Promise.all(times(2, () => context.leased(withinLimit(context, unique(2 * MIB + 77)))));
      await Promise.all(
        both.flatMap(({ lease }) => [
          ...askings.map(async (asking) => expectWhole(await ask(lease, asking))),
          lease.mustRead(at(70_000)),
        ]),
      );
    },
  }),

  property({
    id: "ranges-of-a-transfer",
    covers: ["transfer.range"],
    given: asked(rangeAsking),
    examples: [
      ...[0, 1, 1_000, 2 * MIB + 5].map((size) => ({ size, askings: RANGE_FORM_NAMES.map((form) => ({ form })) })),
      {
        size: 2 * MIB + 5,
        // Ranges that begin and end on each side of a MiB.
        askings: [-1, 0, 1].flatMap((off) =>
          [0, 15].map((count) => ({
            form: "between two points" as const,
            spots: [count, count + 16].map((it) => ({ near: "block boundary" as const, count: it, off })),
          })),
        ),
      },
    ],
    run: servesEach,
  }),

  property({
    id: "preconditions-of-a-transfer",
    covers: ["transfer.conditions"],
    given: asked(conditionalAsking),
    examples: ([undefined, "from a point on", "past the end"] as const).map((form) => ({
      size: 1_000,
      askings: PRECONDITION_NAMES.map((precondition) => ({ ...(form && { form }), precondition })),
    })),
    run: servesEach,
  }),

  property({
    id: "transfers-of-pages",
    covers: ["transfer.inert"],
    ...only(...ACTIVE_TYPES),
    async run(context, mediaType) {
      const { lease } = await context.leased({ size: 300, texture: "text with CR LF", mediaType });
      for (const asking of [
        {},
        { form: "a suffix longer than all" },
        { form: "one byte", precondition: "a stale If-Range" },
      ] as const)
        await expectWhole(await ask(lease, asking), "transfer.bytes");
    },
  }),

  property({
    id: "transfers-of-strangers",
    covers: ["transfer.admission"],
    ...only(...EACH_STATUS),
    async run(context, asking) {
      const { owner, artifact, lease } = await context.leased(SMALL);
      await ask(lease, asking);
      for (const token of [undefined, "forged"])
        expectRefusal(
          await ask(lease.by(owner.withForgedToken(token, `${token ?? "no"} token`)), asking),
          "unauthenticated",
        );
      for (const stranger of [await owner.colleague(), await owner.namesake()])
        expectRefusal(await ask(lease.by(stranger), asking), "scope_denied");
      expectRefusal(await ask(owner.lease(artifact), asking), "scope_denied");
    },
  }),

  property({
    id: "transfers-after-a-revocation",
    covers: ["transfer.admission"],
    cost: ["time"],
    ...every({ size: [0, 20_000], warm: BOTH }),
    async run(context, { size, warm }) {
      const endings: Ending[] = [...endingsFor(context), "expiry"];
      const refused = async (kind: Ending): Promise<void> => {
        const { lease } = await context.leased({ size }, kind === "expiry" ? context.ttl(1) : undefined);
        if (warm) await lease.transfer();
        const codes = await end(lease, kind);
        for (const asking of EACH_STATUS) expectRefusal(await ask(lease, asking), codes);
      };
      await Promise.all(endings.map(refused));
    },
  }),

  property({
    id: "transfers-of-a-damaged-source",
    covers: ["transfer.verified"],
    alsoTests: ["ledger.actual-progress"],
    given: fc.record({ damaged: fc.oneof(damageAnywhere, damagedLength), warm: fc.boolean(), whole: fc.boolean() }),
    examples: (
      [
        flip(0),
        flip(2 * MIB),
        flip(MIB + 5),
        { kind: "cut", to: 70_000 },
        { kind: "grow", by: 1 },
        { kind: "remove" },
      ] as Damage[]
    ).flatMap((damage, index) =>
      BOTH.map((whole) => ({
        damaged: { binary: unique(index < 3 ? 2 * MIB + 1 : 200_000), range: at(100, 100), damage: damage as Change },
        warm: whole === (index % 2 === 0),
        whole,
      })),
    ),
    async run(context, { damaged: { binary, range, damage }, warm, whole }) {
      if (binary.size > context.settings.maxArtifactBytes) return;
      const { artifact, lease } = await context.leased(binary);
      const first = Math.min(range.offset, binary.size - 1);
      const headers = whole ? {} : { Range: `bytes=${first}-${first + range.length - 1}` };
      if (warm) await expectWhole(await lease.transfer(headers), "transfer.bytes");
      await artifact.damage(damage);
      const answer = await lease.transfer(headers);
      expectRefusal(answer, DAMAGED);
      if (damage.kind !== "cut" || !context.hasLedger) return;
      const counted = Math.max(0, ...progressOf(await endedRunOf(context, answer)).map(({ completed }) => completed));
      const message = "a transfer's progress counts more bytes than the source has";
      expectThat(counted <= damage.to, message, `at most ${damage.to}`, counted, "ledger.actual-progress");
    },
  }),

  property({
    id: "revoked-during-a-transfers-pass",
    covers: ["transfer.recheck"],
    cost: ["mid-transfer"],
    ...only<Asking>({}, { form: "one byte" }),
    async run(context, asking) {
      for (const kind of endingsFor(context)) await refusedDuringThePass(context, kind, asking);
    },
  }),

  property({
    id: "expired-during-a-transfers-pass",
    covers: ["transfer.recheck"],
    cost: ["mid-transfer", "time"],
    ...fixed,
    run: (context) => refusedDuringThePass(context, "expiry", {}),
  }),

  property({
    id: "runs-of-transfers",
    covers: ["transfer.run", "transfer.ended-first"],
    requires: ["ledger"],
    ...only(0, 1, 20_000, MIB),
    async run(context, size) {
      const { owner, lease } = await context.leased({ size });
      await context.auditorOf(owner.workspace);
      for (const [index, asking] of [...EACH_STATUS, {}, {}].entries()) {
        if (index > EACH_STATUS.length) await lease.mustClose();
        const answer = await ask(lease, asking);
        const stages = await runOf(context, answer);
        expectThat(
          answer.transferred?.end === "cut off" || stages.some(isLast),
          "the last event of transfer came after its response",
          "completed or failed",
          stages.map(({ stage }) => stage),
          "transfer.ended-first",
        );
      }
    },
  }),
];
