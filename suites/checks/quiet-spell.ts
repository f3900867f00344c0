import { isLast } from "../../spec/judges/history.ts";
import { now } from "../harness/clock.ts";
import { property } from "../stage/server-check.ts";
import { expectRefusal, expectSuccess } from "../world/expect.ts";
import { Stream } from "../world/stream.ts";
import type { World } from "../world/world.ts";
import { fixed, only, SMALL } from "./support/shapes.ts";

// What sweepers, idle timeouts and expiring caches do shows only after a while. A soak waits longer.

const spellMs = ({ setting }: World): number => Math.min(4_500 * setting.effort, 120_000);

export const QUIET_SPELL_CHECKS = [
  property({
    id: "leases-after-a-quiet-spell",
    covers: ["lease.lasts", "open.no-revival"],
    needs: ["time"],
    ...fixed,
    async run(world) {
      const { owner, artifact, lease: live } = await world.leased(SMALL);
      const [closed, expired] = [await owner.open(artifact), await owner.open(artifact, world.ttl(1))];
      await closed.mustClose();
      await world.waitUntil(Math.max(now() + spellMs(world), expired.latestEnd), `${spellMs(world)} ms have passed`);
      // Servers also sweep when they open another lease.
      await owner.open(artifact);
      expectSuccess(await live.read());
      for (const ended of [closed, expired]) expectRefusal(await ended.open(), "scope_denied", "open.no-revival");
    },
  }),

  property({
    id: "an-event-after-a-quiet-spell",
    covers: ["stream.live"],
    needs: ["time"],
    ...only(0, 0.4, 1),
    async run(world, share) {
      const owner = await world.member();
      const stream = await Stream.ready(owner);
      const artifact = await owner.retain(SMALL);
      await world.waitUntil(now() + share * spellMs(world), `${share * spellMs(world)} ms have passed`);
      const { runId, answeredAt } = await owner.lease(artifact).open();
      const ended = (): boolean => stream.events.some((event) => event.run_id === runId && isLast(event));
      await stream.expect("the last event of a call", ended, answeredAt + world.patience.liveEventMs - now());
      await stream.expectExactly(await owner.events(), "stream.live");
    },
  }),
];
