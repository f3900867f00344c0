import fc from "fast-check";
import type { Fields } from "../../spec/judges/finding.ts";
import { cursorOf, isLast, runsOf } from "../../spec/judges/history.ts";
import { CLOSE_REFUSED, type Tool } from "../../spec/protocol.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import { now } from "../harness/clock.ts";
import { property } from "../stage/server-check.ts";
import { assume, expectThat } from "../world/expect.ts";
import type { Lease } from "../world/lease.ts";
import { type Member, newId } from "../world/member.ts";
import { midPass } from "../world/mid-pass.ts";
import { Stream } from "../world/stream.ts";
import type { World } from "../world/world.ts";
import { BOTH, every, fixed, keepBusy, only, SMALL, upTo } from "./support/shapes.ts";
import { CALL_DEEDS, calls, commit, commitAll } from "./support/traffic.ts";

const above = (events: Fields[], after = 0): Fields[] => events.filter((event) => cursorOf(event) > after);

/** Ends with one more call, so that an event that was lost shows by a later one, not by a timer. */
async function expectAllUpToNow(
  stream: Stream,
  lease: Lease,
  requirement: RequirementId,
  after?: number,
): Promise<void> {
  await commit(lease, "refused close");
  await stream.expectExactly(above(await lease.caller.events(), after), requirement);
}

async function expectShutOut(stream: Stream, code?: number): Promise<void> {
  await stream.expect("a close", () => stream.closeCode !== undefined || stream.events.length > 0);
  expectThat(stream.events.length === 0, "a stream that had to be refused carries an event", "none", stream.events[0]);
  expectThat(
    stream.closeCode === (code ?? stream.closeCode),
    "the stream closed with another code",
    String(code),
    stream.closeCode,
  );
}

/** Another stream, opened later, shows when anything that was going to come has come. */
async function waitForWitness(reader: Member): Promise<void> {
  const [witness, events] = [await Stream.ready(reader), await reader.events()];
  await witness.expect("the stored events", () => witness.has(events.at(-1)), undefined, "stream.replay");
}

async function runUnderWay(reader: Member, tool: Tool): Promise<string> {
  const started = (await reader.events()).find((event) => event.tool === tool);
  assume(started !== undefined, "the run is not in the ledger yet");
  return String(started.run_id);
}

async function expectNeverCarries(world: World, stream: Stream, isLater: (event: Fields) => boolean): Promise<void> {
  await stream.until(() => stream.events.some(isLater), world.patience.liveEventMs);
  const later = stream.events.find(isLater);
  expectThat(!later, "a stream outlives its grant", "no event recorded after the withdrawal", later);
}

const MALFORMED_FRAMES = [
  "not JSON",
  "null",
  '["authenticate","$TOKEN"]',
  '{"type":"subscribe","token":"$TOKEN"}',
  '{"token":"$TOKEN"}',
  '{"type":"authenticate"}',
  '{"type":"authenticate","token":["$TOKEN"]}',
  ...["-1", "1.5", '"abc"', "{}"].map((after) => `{"type":"authenticate","token":"$TOKEN","after":${after}}`),
];

export const STREAM_CHECKS = [
  property({
    id: "stored-events",
    covers: ["stream.replay", "stream.frames"],
    needs: ["stream"],
    given: fc.record({ all: calls(4), from: fc.option(fc.nat(40)), off: fc.integer({ min: -1, max: 0 }) }),
    examples: [null, 0, 1, 4].map((from) => ({ all: from === null ? CALL_DEEDS : ["read" as const], from, off: 0 })),
    async run(world, { all, from, off }) {
      const { owner, lease } = await world.leased(SMALL);
      await commitAll(lease, all);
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
    needs: ["stream"],
    given: fc.record({ all: calls(3), ahead: fc.option(fc.nat(4)), byColleague: fc.boolean() }),
    examples: [null, 0, 2].map((ahead) => ({
      all: ahead === null ? CALL_DEEDS : ["read" as const, "read" as const],
      ahead,
      byColleague: ahead === 0,
    })),
    async run(world, { all, ahead, byColleague }) {
      const { owner, lease } = await world.leased(SMALL);
      const reader = byColleague ? await owner.colleague() : owner;
      const after = ahead === null ? undefined : cursorOf((await owner.events()).at(-1)) + ahead;
      // A second stream that comes and goes must not take the first with it.
      const [stream, passing] = await Promise.all([Stream.ready(reader, { after }), Stream.ready(reader, { after })]);
      passing.close();
      await commitAll(lease, all);
      const answeredAt = now();
      const due = above(await owner.events(), after);
      await stream.expect(
        "the last event of a call",
        () => stream.has(due.at(-1)),
        answeredAt + world.patience.liveEventMs - now(),
      );
      await stream.expectExactly(due, "stream.live");
    },
  }),

  property({
    id: "a-long-lived-stream",
    covers: ["stream.live"],
    needs: ["much work", "stream"],
    ...fixed,
    async run(world) {
      const { owner, lease } = await world.leased({ size: 100 });
      const stream = await Stream.ready(owner);
      // More events than common buffers hold, one at a time and then in bursts.
      for (const callers of [1, 24]) await keepBusy(callers, upTo(48), () => commit(lease, "peek"));
      await expectAllUpToNow(stream, lease, "stream.live");
    },
  }),

  property({
    id: "subscribing-and-reconnecting-under-load",
    covers: ["stream.handover"],
    needs: ["stream"],
    given: fc.record({ stored: fc.nat(4), callers: fc.integer({ min: 1, max: 3 }), reconnects: fc.nat(1) }),
    examples: [0, 80].map((stored) => ({ stored, callers: 4, reconnects: 3 })),
    async run(world, { stored, callers, reconnects }) {
      const { owner, lease } = await world.leased({ size: 100 });
      await keepBusy(4, upTo(stored), () => lease.read());
      const streams: { stream: Stream; after?: number }[] = [];
      for (let round = 0; round <= reconnects; round++) {
        const after = streams.at(-1)?.stream.cursor;
        let joining = true;
        const more = upTo(40);
        const calling = world.background(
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

  property({
    id: "stored-events-of-one-run",
    covers: ["stream.run"],
    needs: ["stream"],
    given: fc.record({ all: calls(2), run: fc.nat(8), skipFirst: fc.boolean() }),
    examples: [1, 2].flatMap((run) =>
      [false, true].map((skipFirst) => ({ all: ["peek" as const, "read" as const], run, skipFirst })),
    ),
    async run(world, { all, run: index, skipFirst }) {
      const { owner, lease } = await world.leased(SMALL);
      await commitAll(lease, all);
      const runs = [...runsOf(await owner.events()).values()];
      const run = runs[index % runs.length] ?? [];
      const after = skipFirst && run.length > 1 ? cursorOf(run[0]) : undefined;
      const stream = await Stream.ready(owner, { runId: String(run[0]?.run_id), after });
      await stream.expectExactly(above(run, after), "stream.run");
      await lease.read();
      await waitForWitness(owner);
      await stream.expectExactly(above(run, after), "stream.run");
    },
  }),

  property({
    id: "live-events-of-one-run",
    covers: ["stream.run"],
    supplementary: true,
    needs: ["hold", "stream"],
    ...every({ fails: BOTH, wanted: ["read_range", "peek"] as const }),
    async run(world, { fails, wanted }) {
      const tool = world.offered(wanted);
      const { seen, answer } = await midPass(world, SMALL, async ({ owner, artifact }) => {
        const lease = await owner.open(artifact);
        const meanwhile = async (): Promise<{ owner: Member; streams: [Stream, Stream] }> => {
          const runId = await runUnderWay(owner, tool);
          const namesake = await owner.namesake();
          const streams = await Promise.all([Stream.ready(owner, { runId }), Stream.open(namesake, { runId })]);
          await commit(lease, "refused close");
          if (fails) await owner.changePolicy();
          return { owner, streams };
        };
        return { send: () => lease.call(tool), meanwhile };
      });
      const [own, foreign] = seen.streams;
      await own.expectExactly(
        (await seen.owner.events()).filter(({ run_id }) => run_id === answer.runId),
        "stream.run",
      );
      expectThat(foreign.events.length === 0, "a foreign run's stream carries an event", "none", foreign.events[0]);
    },
  }),

  property({
    id: "streams-of-foreign-and-unknown-runs",
    covers: ["stream.run"],
    needs: ["time"],
    ...fixed,
    async run(world) {
      const { owner, lease } = await world.leased(SMALL);
      await commit(lease, "peek");
      const namesake = await owner.namesake();
      const foreign = [...runsOf(await owner.events()).keys()].map((runId) =>
        Stream.open(namesake, { runId: String(runId) }),
      );
      const streams = await Promise.all([...foreign, Stream.open(owner, { runId: newId() })]);
      await lease.read();
      await Promise.all(
        streams.map((stream) => stream.until(() => stream.events.length > 0, world.patience.liveEventMs)),
      );
      for (const { events, closeCode = CLOSE_REFUSED } of streams) {
        expectThat(events.length === 0, "a foreign or unknown run's stream carries an event", "none", events[0]);
        expectThat(
          closeCode === CLOSE_REFUSED,
          "the stream closed with another code",
          `silence, or ${CLOSE_REFUSED}`,
          closeCode,
        );
      }
    },
  }),

  property({
    id: "streams-of-two-workspaces",
    covers: ["stream.scope"],
    needs: ["stream"],
    given: fc.record({ theirs: calls(2), live: fc.boolean() }),
    examples: [false, true].map((live) => ({ theirs: ["read" as const], live })),
    async run(world, { theirs, live }) {
      const { owner, lease } = await world.leased(SMALL);
      const namesake = await owner.namesake();
      const early = live ? await Stream.ready(owner) : undefined;
      await commitAll(await namesake.open(await namesake.retain(SMALL)), theirs);
      await lease.read();
      const stream = early ?? (await Stream.ready(owner));
      const events = await owner.events();
      const runs = runsOf(events);
      const foreign = (): Fields | undefined => stream.events.find(({ run_id }) => !runs.has(run_id));
      await stream.expect(
        "its own last event",
        () => stream.has(events.at(-1)) || foreign() !== undefined,
        undefined,
        live ? "stream.live" : "stream.replay",
      );
      expectThat(!foreign(), "a stream carries another workspace's event", "only its own", foreign());
    },
  }),

  property({
    id: "streams-without-a-grant",
    covers: ["stream.refused"],
    needs: ["stream"],
    ...every({ withdrawn: BOTH, ofRun: BOTH, warm: BOTH }),
    async run(world, { withdrawn, ofRun, warm }) {
      const { owner, lease } = await world.leased(SMALL);
      const runId = ofRun ? lease.opened?.runId : undefined;
      if (warm) await Stream.ready(owner, { runId });
      if (withdrawn) await owner.withdraw();
      const caller = withdrawn ? owner : owner.withForgedToken(`0a${owner.token}`, "an unknown token");
      await expectShutOut(await Stream.open(caller, { runId }), CLOSE_REFUSED);
    },
  }),

  property({
    id: "malformed-first-frames",
    covers: ["stream.malformed"],
    needs: ["stream"],
    ...every({ ofRun: BOTH, firstFrame: MALFORMED_FRAMES }),
    async run(world, { firstFrame, ofRun }) {
      const { owner, lease } = await world.leased(SMALL);
      await expectShutOut(await Stream.open(owner, { firstFrame, runId: ofRun ? lease.opened?.runId : undefined }));
    },
  }),

  property({
    id: "stream-after-a-withdrawal",
    covers: ["stream.withdrawn"],
    alsoTests: ["stream.live"],
    needs: ["time"],
    ...only("at once", "after a live event", "with an older token"),
    async run(world, when) {
      const { owner, lease } = await world.leased(SMALL);
      const watcher = await owner.colleague();
      const namesake = await watcher.namesake();
      const [first, second] = [await Stream.ready(watcher), await Stream.ready(watcher)];
      const [owners, namesakes] = [await Stream.ready(owner), await Stream.ready(namesake)];
      if (when === "with an older token") await watcher.renew();
      if (when === "after a live event") await expectAllUpToNow(first, lease, "stream.live");
      await watcher.withdraw();
      const { runId } = await lease.mustRead();
      await Promise.all(
        [first, second].map((stream) => expectNeverCarries(world, stream, ({ run_id }) => run_id === runId)),
      );
      await expectAllUpToNow(owners, lease, "stream.live");
      await expectAllUpToNow(namesakes, lease.by(namesake), "stream.live");
    },
  }),

  property({
    id: "run-stream-after-a-withdrawal",
    covers: ["stream.withdrawn"],
    supplementary: true,
    needs: ["hold", "time"],
    ...fixed,
    async run(world) {
      const { seen: stream } = await midPass(world, SMALL, async ({ owner, artifact }) => {
        const [lease, watcher] = [await owner.open(artifact), await owner.colleague()];
        const meanwhile = async (): Promise<Stream> => {
          const stream = await Stream.ready(watcher, { runId: await runUnderWay(owner, "read_range") });
          await watcher.withdraw();
          return stream;
        };
        return { send: () => lease.read(), meanwhile };
      });
      await expectNeverCarries(world, stream, isLast);
    },
  }),
];
