import type { Fields } from "../../../spec/judges/finding.ts";
import { cursorOf } from "../../../spec/judges/history.ts";
import { judgeSameEvents } from "../../../spec/judges/parity.ts";
import { Lacking } from "../../engine/check.ts";
import { now } from "../../targets/clock.ts";
import { keepBusy, upTo } from "../../targets/loops.ts";
import type { Caller } from "../case/caller.ts";
import { expectNo, expectRefusal, expectSuccess } from "../case/expect.ts";
import { GIVING_UP_CODES, Stream } from "../case/stream.ts";
import { property } from "../check.ts";
import { fixed } from "./support/shapes.ts";
import { makeCall } from "./support/traffic.ts";

/** More than the 4 MiB that Linux buffers for a socket, at some 4 KiB of frames for each peek. */
const PEEKS_BEHIND = 1_200;
/** More than a server would keep at hand, or send in one go. */
const REPLAYED = 5_200;
/** The case's leases last 300 s. */
const FALLING_BEHIND_MS = 240_000;

/** A reader that the server gave up on goes on from its last cursor, and must then have missed nothing either. */
async function expectCaughtUp(reader: Caller, stream: Stream, events: Fields[], limitMs: number): Promise<void> {
  await stream.until(() => stream.has(events.at(-1)), limitMs);
  const carried = GIVING_UP_CODES.includes(stream.closeCode ?? 0) ? stream.events.length : events.length;
  await stream.expectExactly(events.slice(0, carried), "stream.slow-reader");
  if (carried === events.length) return;
  await (await Stream.ready(reader, { after: stream.cursor })).expectExactly(
    events.slice(carried),
    "stream.slow-reader",
  );
}

async function expectOldestRun(reader: Caller, events: Fields[]): Promise<void> {
  const runId = String(events[0]?.run_id);
  const run = events.filter(({ run_id }) => run_id === runId);
  expectNo(judgeSameEvents("page.run", "the oldest run's page", run, await reader.events({ runId })));
  await (await Stream.ready(reader, { runId })).expectExactly(run, "stream.run");
}

export const LONG_LEDGER_CHECKS = [
  property({
    // It is one case, since so long a ledger is costly to make.
    id: "a-reader-behind-a-long-ledger",
    covers: ["stream.slow-reader", "stream.replay", "page.run", "stream.run"],
    cost: ["much work"],
    alsoTests: ["ledger.immutable", "lease.lasts", "open.no-revival"],
    ...fixed,
    async run(context) {
      const { owner, artifact, lease } = await context.leased({ size: 16 });
      const closed = await owner.open(artifact);
      await closed.mustClose();
      // The recorder holds this reading against the last, for a server that compacts old events away.
      const first = await owner.events();
      const stream = await Stream.ready(owner);
      await stream.expectExactly(first, "stream.replay");
      stream.pause();
      const more = upTo(PEEKS_BEHIND * Math.min(Math.max(context.settings.effort, 1), 3));
      const deadline = now() + FALLING_BEHIND_MS;
      let peeks = 0;
      await keepBusy(
        48,
        () => more() && now() < deadline,
        () => makeCall(lease, "peek").then(() => peeks++),
      );
      if (peeks < PEEKS_BEHIND)
        throw new Lacking(
          `${peeks} peeks in ${FALLING_BEHIND_MS / 1000} s are too few to leave a reader behind: that takes ${PEEKS_BEHIND}`,
        );
      stream.resume();
      expectSuccess(await lease.read(), "lease.lasts");
      expectRefusal(await closed.open(), "scope_denied", "open.no-revival");
      const events = await context.finalLedger(owner.workspace);
      await context.apart(expectCaughtUp(owner, stream, events, context.timeouts.promptlyMs));
      const replay = await Stream.ready(owner, { after: cursorOf(events.at(-REPLAYED - 1)) });
      await context.apart(replay.expectExactly(events.slice(-REPLAYED), "stream.replay"));
      await context.apart(expectOldestRun(owner, events));
    },
  }),
];
