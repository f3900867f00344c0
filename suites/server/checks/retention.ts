import fc from "fast-check";
import { marked, unique } from "../../../fixtures/generators/binary.ts";
import { cursorOf } from "../../../spec/judges/history.ts";
import { judgeSameEvents } from "../../../spec/judges/parity.ts";
import { Violation } from "../../engine/check.ts";
import { now } from "../../targets/clock.ts";
import { times } from "../../targets/loops.ts";
import type { Artifact } from "../case/artifact.ts";
import type { Caller } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { awaitCollection, expectErased } from "../case/erasure.ts";
import { assume, expectNo, expectRefusal, expectSuccess, GONE } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { SetUpRefused } from "../case/retrying-transport.ts";
import { property } from "../check.ts";
import { awaitItsTime, expectGone, expectNoNewLease, expectReadable } from "./support/retention.ts";
import { BOTH, every, fixed, only, SMALL, WARM_AND_COLD, warmth } from "./support/shapes.ts";
import { expectSlice } from "./support/slices.ts";

const DAY_SECONDS = 86_400;
/** The last two are too long for a timer of 32 bits. */
const LONG_TIMES = [undefined, 3_600, 30 * DAY_SECONDS, 365 * DAY_SECONDS];

/** The leases that are opened beside the one that has to go on working, and that end before it. */
type Other = "closed" | "shorter" | "a colleague's, withdrawn";

async function expectDeletes(owner: Caller, artifact: Artifact): Promise<void> {
  await owner.delete(artifact).catch((error) => {
    if (!(error instanceof SetUpRefused)) throw error;
    throw new Violation({ message: "a repeated deletion is refused", expected: "a 2xx status", actual: error.message });
  });
}

async function survives(context: CaseContext, interrupt: () => Promise<void>): Promise<void> {
  const { owner, artifact: deleted, lease: ended } = await context.leased(marked(9_000));
  const keepSeconds = context.ttl(2);
  const [timed, held, lasting] = (await Promise.all(
    [keepSeconds, keepSeconds, 3_600].map((keepSeconds) => owner.retain(marked(9_000), { keepSeconds })),
  )) as [Artifact, Artifact, Artifact];
  const lease = owner.lease(held);
  const open = await lease.open();
  assume(
    open.answeredAt < Number(held.time?.earliestEnd),
    "an open took longer than its artifact's time: try --time-scale",
  );
  // Late enough that a time which is counted anew from here would end well after the original.
  await context.waitUntil(
    Number(timed.time?.earliestEnd) - 500,
    `half a second before the time of ${timed.name} is up`,
  );
  await owner.delete(deleted);
  await interrupt();
  await expectGone(ended);
  await awaitItsTime(context, timed);
  await expectNoNewLease(owner, timed);
  await expectErased(context, [deleted, timed]);
  expectSlice(await lease.read());
  await expectReadable(owner, lasting);
  await lease.close();
  await expectErased(context, [held], 1_000);
}

export const RETENTION_CHECKS = [
  property({
    id: "calls-after-a-deletion",
    covers: ["retention.deleted", "retention.close"],
    given: fc.record({ warmth, keepSeconds: fc.constantFrom<number | null>(null, 3_600) }),
    examples: [
      ...WARM_AND_COLD.slice(0, 2),
      { reading: { binary: { size: 0 }, range: { offset: 0, length: 1 } }, warm: true },
    ].map((warmth, index) => ({ warmth, keepSeconds: index === 1 ? 3_600 : null })),
    async run(context, { warmth: { reading, warm }, keepSeconds }) {
      const owner = await context.grant();
      const artifact = await owner.retain(reading.binary, { keepSeconds: keepSeconds ?? undefined });
      const leases = [await owner.open(artifact), await (await owner.colleague()).open(artifact)];
      if (warm) await leases[0]?.mustRead(reading.range);
      await owner.delete(artifact);
      for (const lease of leases) await context.apart(expectGone(lease, "retention.deleted"));
      for (const lease of [...leases, ...leases]) expectSuccess(await lease.close(), "retention.close");
    },
  }),

  property({
    id: "deleted-during-the-pass",
    covers: ["retention.recheck"],
    cost: ["mid-pass"],
    ...every({ tool: ["read_range", "peek"] as const, shared: BOTH }),
    async run(context, { tool, shared }) {
      const { answer } = await midPass(context, SMALL, async ({ owner, artifact }) => {
        const lease = await owner.open(artifact);
        // The bytes then stay, so that only the record can tell the server.
        if (shared) await (await context.grant()).retain(artifact.binary, { copyOf: artifact });
        return { send: () => lease.call(context.offered(tool)), meanwhile: () => owner.delete(artifact) };
      });
      expectRefusal(answer, GONE);
    },
  }),

  property({
    id: "repeated-deletions",
    covers: ["retention.repeat"],
    alsoTests: ["retention.others"],
    cost: ["time"],
    ...only(1, 4),
    async run(context, atOnce) {
      const [{ owner, artifact }, stranger] = [await context.retained(unique(9_000)), await context.grant()];
      const equal = await stranger.retain(artifact.binary, { copyOf: artifact });
      if (atOnce === 1) await owner.delete(artifact);
      await Promise.all(times(atOnce, () => expectDeletes(owner, artifact)));
      await awaitCollection(context);
      await expectDeletes(owner, artifact);
      await expectReadable(stranger, equal, "retention.others");
    },
  }),

  property({
    id: "deletion-in-another-workspace",
    covers: ["retention.scope"],
    cost: ["time"],
    ...fixed,
    async run(context) {
      const { owner, artifact, lease } = await context.leased(unique(9_000));
      // It may be refused.
      await (await owner.namesake()).delete(artifact, false).catch((error) => {
        if (!(error instanceof SetUpRefused)) throw error;
      });
      expectSlice(await lease.read());
      await awaitCollection(context);
      await expectReadable(owner, artifact);
    },
  }),

  property({
    id: "artifacts-within-their-time",
    covers: ["retention.kept"],
    cost: ["time"],
    // These end at different points of a second, for a server that stores an end in whole seconds.
    ...only(0, 330, 660),
    async run(context, afterMs) {
      const owner = await context.grant();
      const lasting = await Promise.all(LONG_TIMES.map((keepSeconds) => owner.retain(unique(100), { keepSeconds })));
      await context.sleep(afterMs);
      const artifact = await owner.retain(unique(100), { keepSeconds: context.ttl(2) });
      const end = Number(artifact.time?.earliestEnd);
      const opens = async (): Promise<boolean> => {
        const lease = owner.lease(artifact);
        const open = await lease.open();
        if (open.answeredAt < end) expectSuccess(open);
        await lease.close();
        return open.outcome === "ok";
      };
      await opens();
      await context.waitUntil(end - 250 * context.leeway, "just before its time is up");
      const wasInTime = await opens();
      for (const it of lasting) await expectReadable(owner, it);
      assume(wasInTime, "an open took too long: try --time-scale");
    },
  }),

  property({
    id: "artifacts-past-their-time",
    covers: ["retention.time-up", "retention.live-lease"],
    alsoTests: ["retention.close", "retention.erased"],
    cost: ["time"],
    given: fc.array(fc.constantFrom<Other>("closed", "shorter", "a colleague's, withdrawn"), { maxLength: 3 }),
    examples: [[], ["closed"], ["shorter"]],
    cases: 1,
    async run(context, others) {
      const owner = await context.grant();
      const [colleague, stranger] = await Promise.all([owner.colleague(), context.grant()]);
      const keepSeconds = context.ttl(2);
      const [artifact, unread] = (await Promise.all(times(2, () => owner.retain(marked(9_000), { keepSeconds })))) as [
        Artifact,
        Artifact,
      ];
      const lease = owner.lease(artifact);
      await lease.open();
      const beside = others.map((it) =>
        it === "shorter" ? owner.lease(artifact, 1) : (it === "closed" ? owner : colleague).lease(artifact),
      );
      await Promise.all(beside.map((it) => it.open()));
      await stranger.retain(unread.binary, { copyOf: unread });
      assume(
        now() < Number(artifact.time?.earliestEnd),
        "the opens took longer than the artifact's time: try --time-scale",
      );
      await awaitItsTime(context, artifact);
      await awaitItsTime(context, unread);
      for (const it of [artifact, unread]) await context.apart(expectNoNewLease(owner, it, "retention.time-up"));
      expectSlice(await lease.read(), "retention.live-lease");
      for (const [index, it] of beside.entries())
        await (others[index] === "a colleague's, withdrawn" ? colleague.withdraw() : it.close());
      await awaitCollection(context);
      expectSlice(await lease.read(), "retention.live-lease");
      if (context.hasTransfer) expectSuccess(await lease.transfer(), "retention.live-lease");
      await expectNoNewLease(owner, artifact, "retention.time-up");
      expectSuccess(await lease.close(), "retention.close");
      await expectErased(context, [artifact]);
      expectSuccess(await lease.close(), "retention.close");
    },
  }),

  property({
    id: "events-of-an-artifact-that-ended",
    covers: ["retention.events"],
    requires: ["ledger"],
    cost: ["time"],
    ...only(...BOTH),
    async run(context, timed) {
      const owner = await context.grant();
      const artifact = await owner.retain(unique(9_000), { keepSeconds: timed ? context.ttl(1) : undefined });
      const lease = owner.lease(artifact);
      for (const tool of ["open_read", "read_range", "close_read", "peek"] as const)
        await lease.call(context.offered(tool));
      const before = await owner.events();
      await (timed ? awaitItsTime(context, artifact) : owner.delete(artifact));
      await awaitCollection(context);
      const later = (await owner.events()).filter((event) => cursorOf(event) <= cursorOf(before.at(-1)));
      assume(before.length > 0, "the ledger is empty");
      expectNo(judgeSameEvents("retention.events", "a later reading", before, later));
    },
  }),

  property({
    id: "retention-across-a-restart",
    covers: ["retention.durable"],
    alsoTests: ["retention.erased"],
    cost: ["recreate", "time"],
    ...fixed,
    run: (context) =>
      survives(context, async () => {
        const { canRestart, driver } = context.target;
        if (canRestart) await context.restart(context.claims("crash") ? "crash" : "restart");
        if (driver.recreate || !canRestart) await context.recreate();
      }),
  }),
];
