import fc from "fast-check";
import { cursorOf } from "../../../spec/judges/history.ts";
import { Lacking } from "../../engine/check.ts";
import { now } from "../../targets/clock.ts";
import { keepBusy, upTo } from "../../targets/loops.ts";
import { assume } from "../case/expect.ts";
import { Stream } from "../case/stream.ts";
import { property } from "../check.ts";
import { above, expectAllUpToNow } from "./support/following.ts";
import { fixed, SMALL } from "./support/shapes.ts";
import { calls, makeCall, makeCalls, SIMPLE_CALL_KINDS } from "./support/traffic.ts";

export const STREAM_CHECKS = [
  property({
    id: "stored-events",
    covers: ["stream.replay", "stream.frames"],
    cost: ["stream"],
    given: fc.record({ all: calls(4), from: fc.option(fc.nat(40)), off: fc.integer({ min: -1, max: 0 }) }),
    examples: [null, 0, 1, 4].map((from) => ({
      all: from === null ? SIMPLE_CALL_KINDS : ["read" as const],
      from,
      off: 0,
    })),
    async run(context, { all, from, off }) {
      const { owner, lease } = await context.leased(SMALL);
      await makeCalls(lease, all);
      const events = await owner.events();
      assume(events.length > 0, "the ledger is empty");
      const after = from === null ? undefined : Math.max(cursorOf(events[(from % events.length) - 1]) + off, 0);
      const stream = await Stream.ready(await owner.colleague(), { after });
      await stream.expectExactly(above(events, after), "stream.replay");
    },
  }),

  property({
    id: "live-events",
    covers: ["stream.live"],
    cost: ["stream"],
    given: fc.record({ all: calls(3), ahead: fc.option(fc.nat(4)), byColleague: fc.boolean() }),
    examples: [null, 0, 2].map((ahead) => ({
      all: ahead === null ? SIMPLE_CALL_KINDS : ["read" as const, "read" as const],
      ahead,
      byColleague: ahead === 0,
    })),
    async run(context, { all, ahead, byColleague }) {
      const { owner, lease } = await context.leased(SMALL);
      const reader = byColleague ? await owner.colleague() : owner;
      const after = ahead === null ? undefined : cursorOf((await owner.events()).at(-1)) + ahead;
      // A second stream that comes and goes must not take the first with it.
      const [stream, passing] = await Promise.all([Stream.ready(reader, { after }), Stream.ready(reader, { after })]);
      passing.leave();
      await makeCalls(lease, all);
      const answeredAt = now();
      const due = above(await owner.events(), after);
      await stream.expect(
        "the last event of a call",
        () => stream.has(due.at(-1)),
        answeredAt + context.timeouts.liveEventMs - now(),
      );
      await stream.expectExactly(due, "stream.live");
    },
  }),

  property({
    id: "a-stream-across-recreation",
    covers: ["stream.live"],
    supplementary: true,
    cost: ["recreate", "stream"],
    ...fixed,
    async run(context) {
      if (!context.target.driver.recreate)
        throw new Lacking("a restart would end the stream: add the `recreate` capability");
      const { owner, lease } = await context.leased(SMALL);
      const stream = await Stream.ready(owner);
      await expectAllUpToNow(stream, lease, "stream.live");
      await context.recreate();
      await expectAllUpToNow(stream, lease, "stream.live");
    },
  }),

  property({
    id: "a-long-lived-stream",
    covers: ["stream.live"],
    cost: ["much work", "stream"],
    ...fixed,
    async run(context) {
      const { owner, lease } = await context.leased({ size: 100 });
      const stream = await Stream.ready(owner);
      // More events than common buffers hold, one at a time and then in bursts.
      for (const callers of [1, 24]) await keepBusy(callers, upTo(48), () => makeCall(lease, "peek"));
      await expectAllUpToNow(stream, lease, "stream.live");
    },
  }),

  property({
    id: "subscribing-and-reconnecting-under-load",
    covers: ["stream.handover"],
    cost: ["stream"],
    given: fc.record({ stored: fc.nat(4), callers: fc.integer({ min: 1, max: 3 }), reconnects: fc.nat(1) }),
    examples: [0, 80].map((stored) => ({ stored, callers: 4, reconnects: 3 })),
    async run(context, { stored, callers, reconnects }) {
      const { owner, lease } = await context.leased({ size: 100 });
      await keepBusy(4, upTo(stored), () => lease.read());
      const streams: { stream: Stream; after?: number }[] = [];
      for (let round = 0; round <= reconnects; round++) {
        const after = streams.at(-1)?.stream.cursor;
        let joining = true;
        const more = upTo(40);
        const calling = context.background(
          keepBusy(
            callers,
            () => joining && more(),
            () => lease.read(),
          ),
        );
        const stream = await Stream.ready(owner, { after });
        streams.push({ stream, after });
        await lease.read();
        joining = false;
        await calling;
      }
      for (const { stream, after } of streams) await expectAllUpToNow(stream, lease, "stream.handover", after);
    },
  }),
];
