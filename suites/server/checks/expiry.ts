import fc from "fast-check";
import { at } from "../../../fixtures/generators/ranges.ts";
import { MAX_TTL_SECONDS } from "../../../spec/limits.ts";
import { now } from "../../targets/clock.ts";
import { keepBusy, upTo } from "../../targets/loops.ts";
import type { Lease } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { assume, expectRefusal, expectSuccess } from "../case/expect.ts";
import { property } from "../check.ts";
import { expectReportedEnd } from "./support/reported-end.ts";
import { fixed, namesOf, only, SMALL } from "./support/shapes.ts";

const READ_EVERY_MS = 60;

/** Servers round to whole seconds, so it matters where in a second a lease is opened. */
const phase = fc.integer({ min: 0, max: 999 });

async function leasedAtPhase(context: CaseContext, phaseMs: number, ttlSeconds: number): Promise<Lease> {
  const { owner, artifact } = await context.retained(SMALL);
  await context.sleep((phaseMs + 1_000 - (now() % 1_000)) % 1_000);
  return owner.open(artifact, ttlSeconds);
}

const ACTIVITIES = {
  reads: (lease) => lease.read(),
  "retried opens": (lease) => lease.open(),
  "opens with a longer ttl": (lease) => lease.with({ ttlSeconds: MAX_TTL_SECONDS }).open(),
  "a colleague's opens": async (lease) => lease.by(await lease.caller.colleague()).open(),
  peeks: (lease) => lease.call(lease.caller.context.offered("peek")),
  transfers: (lease) => (lease.caller.context.hasTransfer ? lease.transfer() : lease.read()),
  "other leases": (lease) => lease.caller.open(lease.artifact),
} satisfies Record<string, (lease: Lease) => Promise<unknown>>;

export const EXPIRY_CHECKS = [
  property({
    id: "reads-until-the-end",
    covers: ["lease.lasts", "open.reported-end"],
    cost: ["time"],
    given: phase,
    examples: [30, 430, 880],
    cases: 1,
    async run(context, phaseMs) {
      const lease = await leasedAtPhase(context, phaseMs, context.ttl(1));
      let [from, to, provenAt] = [lease.earliestEnd, lease.latestEnd, 0];
      await context.waitUntil(lease.earliestEnd - 700 * context.leeway, "the lease's last second");
      for (; now() < to; await context.sleep(READ_EVERY_MS)) {
        const read = await lease.read();
        if (read.answeredAt < lease.earliestEnd) expectSuccess(read, "lease.lasts");
        if (read.outcome === "ok") [from, provenAt] = [Math.max(from, Math.min(read.sentAt, to)), read.sentAt];
        else to = Math.min(to, read.answeredAt);
      }
      expectReportedEnd(context, lease, from, to);
      assume(
        provenAt > lease.earliestEnd - 500 * context.leeway,
        "no read was answered near the lease's end: try --time-scale",
      );
    },
  }),

  property({
    id: "reported-end-of-any-ttl",
    covers: ["open.reported-end"],
    given: fc.integer({ min: 1, max: MAX_TTL_SECONDS }),
    examples: [1, 59, 61, 256, MAX_TTL_SECONDS],
    async run(context, ttl) {
      const { lease } = await context.leased(SMALL, ttl);
      expectReportedEnd(context, lease, lease.earliestEnd, lease.latestEnd);
    },
  }),

  property({
    id: "read-after-the-end",
    covers: ["lease.expires"],
    cost: ["time"],
    given: fc.record({ phaseMs: phase, warm: fc.boolean(), atEnd: fc.boolean() }),
    examples: [30, 400, 700, 950].map((phaseMs, index) => ({ phaseMs, warm: index % 2 === 0, atEnd: index === 3 })),
    cases: 2,
    async run(context, { phaseMs, warm, atEnd }) {
      const lease = await leasedAtPhase(context, phaseMs, context.ttl(1));
      const range = at(atEnd ? SMALL.size : 0, 100);
      if (warm) await lease.read(range);
      await context.waitUntil(lease.latestEnd, "a second after the lease's ttl");
      const read = await lease.read(range);
      expectRefusal(read, "scope_denied");
      expectRefusal(await lease.read(range), "scope_denied");
      context.steps.reach("revocation", "expiry");
      assume(read.sentAt < lease.latestEnd + 400 * context.leeway, "the read was not sent just after the lease's end");
    },
  }),

  property({
    id: "nothing-extends-a-lease",
    covers: ["lease.never-extended"],
    cost: ["time"],
    ...only(...namesOf(ACTIVITIES)),
    async run(context, activity) {
      const { lease } = await context.leased(SMALL, context.ttl(2));
      let lastAt = 0;
      for (const beforeEndMs of [800, 500, 200].map((ms) => ms * context.leeway)) {
        await context.waitUntil(lease.earliestEnd - beforeEndMs, `${beforeEndMs} ms before the ttl is over`);
        const sentAt = now();
        if (sentAt > lease.earliestEnd) break;
        await ACTIVITIES[activity](lease);
        if (now() < lease.earliestEnd) lastAt = sentAt;
      }
      await context.waitUntil(lease.latestEnd, "a second after the lease's ttl");
      const read = await lease.read();
      expectRefusal(read, "scope_denied");
      assume(
        read.answeredAt < lastAt + lease.ttlSeconds * 1_000,
        "the calls came too late to show an extension: try --time-scale",
      );
    },
  }),

  property({
    id: "close-after-the-end",
    covers: ["close.expired", "lease.lasts"],
    cost: ["time"],
    ...only(false, true),
    async run(context, readFirst) {
      const { owner, artifact, lease: lasting } = await context.leased(SMALL);
      const lease = await owner.open(artifact, context.ttl(1));
      await context.waitUntil(lease.latestEnd, "the second lease has expired");
      if (readFirst) await Promise.all([lease.read(), owner.open(artifact)]);
      expectSuccess(await lasting.read(), "lease.lasts");
      expectSuccess(await lease.close());
      expectSuccess(await lease.close());
    },
  }),

  property({
    id: "a-long-history-of-leases",
    covers: ["lease.lasts", "open.no-revival", "close.ends-lease"],
    cost: ["much work"],
    ...fixed,
    async run(context) {
      const { owner, artifact, lease } = await context.leased({ size: 100 });
      const closed = await owner.open(artifact);
      await closed.mustClose();
      // Past the sizes at which tables, caches and counters are commonly capped.
      const many = Math.ceil(270 * Math.min(context.settings.effort, 4));
      await keepBusy(8, upTo(many), async () => expectSuccess(await lease.read()));
      // With a ledger, the far longer history of peeks in a-reader-behind-a-long-ledger does this.
      await keepBusy(8, upTo(context.hasPeek ? 0 : many), async () => (await owner.open(artifact)).mustClose());
      await keepBusy(8, upTo(many), () => owner.open(artifact));
      expectSuccess(await lease.read());
      expectRefusal(await closed.read(), "scope_denied", "close.ends-lease");
      expectRefusal(await closed.open(), "scope_denied", "open.no-revival");
    },
  }),
];
