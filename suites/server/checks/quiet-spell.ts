import { isLast } from "../../../spec/judges/history.ts";
import { now } from "../../targets/clock.ts";
import type { CaseContext } from "../case/context.ts";
import { expectRefusal, expectSuccess } from "../case/expect.ts";
import { Stream } from "../case/stream.ts";
import { property } from "../check.ts";
import { fixed, only, SMALL } from "./support/shapes.ts";

// What sweepers, idle timeouts and expiring caches do shows only after a while. A soak waits longer.

const spellMs = ({ settings }: CaseContext): number => Math.min(7_000 * settings.effort, 120_000);

export const QUIET_SPELL_CHECKS = [
  property({
    id: "leases-after-a-quiet-spell",
    covers: ["lease.lasts", "open.no-revival"],
    cost: ["time"],
    ...fixed,
    async run(context) {
      const { owner, artifact, lease: live } = await context.leased(SMALL);
      const [closed, expired] = [await owner.open(artifact), await owner.open(artifact, context.ttl(1))];
      await closed.mustClose();
      await context.waitUntil(
        Math.max(now() + spellMs(context), expired.latestEnd),
        `${spellMs(context)} ms have passed`,
      );
      // Servers also sweep when they open another lease.
      await owner.open(artifact);
      expectSuccess(await live.read());
      for (const ended of [closed, expired]) expectRefusal(await ended.open(), "scope_denied", "open.no-revival");
    },
  }),

  property({
    id: "an-event-after-a-quiet-spell",
    covers: ["stream.live"],
    cost: ["time"],
    ...only(0, 0.25, 0.6, 1),
    async run(context, share) {
      const owner = await context.grant();
      const stream = await Stream.ready(owner);
      const artifact = await owner.retain(SMALL);
      await context.waitUntil(now() + share * spellMs(context), `${share * spellMs(context)} ms have passed`);
      const { runId, answeredAt } = await owner.lease(artifact).open();
      const ended = (): boolean => stream.events.some((event) => event.run_id === runId && isLast(event));
      await stream.expect("the last event of a call", ended, answeredAt + context.timeouts.liveEventMs - now());
      await stream.expectExactly(await owner.events(), "stream.live");
    },
  }),
];
