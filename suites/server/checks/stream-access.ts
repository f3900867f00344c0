import type { Fields } from "../../../spec/judges/finding.ts";
import { isLast, runsOf } from "../../../spec/judges/history.ts";
import { CLOSE_REFUSED } from "../../../spec/protocol.ts";
import type { CaseContext } from "../case/context.ts";
import { expectThat } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { Stream } from "../case/stream.ts";
import { property } from "../check.ts";
import { expectAllUpToNow, runUnderWay } from "./support/following.ts";
import { BOTH, every, fixed, only, SMALL } from "./support/shapes.ts";
import { type CallKind, makeCalls, SIMPLE_CALL_KINDS } from "./support/traffic.ts";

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

async function expectNeverCarries(
  context: CaseContext,
  stream: Stream,
  isLater: (event: Fields) => boolean,
): Promise<void> {
  await stream.until(() => stream.events.some(isLater), context.timeouts.liveEventMs);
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

export const STREAM_ACCESS_CHECKS = [
  property({
    id: "streams-of-two-workspaces",
    covers: ["stream.scope"],
    cost: ["stream"],
    ...every<{ live: boolean; theirs: CallKind[] }>({ live: BOTH, theirs: [["read"], SIMPLE_CALL_KINDS] }),
    async run(context, { theirs, live }) {
      const { owner, lease } = await context.leased(SMALL);
      const namesake = await owner.namesake();
      const early = live ? await Stream.ready(owner) : undefined;
      await makeCalls(await namesake.open(await namesake.retain(SMALL)), theirs);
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
    cost: ["stream"],
    ...every({ withdrawn: BOTH, ofRun: BOTH, warm: BOTH }),
    async run(context, { withdrawn, ofRun, warm }) {
      const { owner, lease } = await context.leased(SMALL);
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
    cost: ["stream"],
    ...every({ ofRun: BOTH, firstFrame: MALFORMED_FRAMES }),
    async run(context, { firstFrame, ofRun }) {
      const { owner, lease } = await context.leased(SMALL);
      await expectShutOut(await Stream.open(owner, { firstFrame, runId: ofRun ? lease.opened?.runId : undefined }));
    },
  }),

  property({
    id: "stream-after-a-withdrawal",
    covers: ["stream.withdrawn"],
    alsoTests: ["stream.live"],
    cost: ["time"],
    ...only("at once", "after a live event", "with an older token"),
    async run(context, when) {
      const { owner, lease } = await context.leased(SMALL);
      const watcher = await owner.colleague();
      const namesake = await watcher.namesake();
      const [first, second] = [await Stream.ready(watcher), await Stream.ready(watcher)];
      const [owners, namesakes] = [await Stream.ready(owner), await Stream.ready(namesake)];
      if (when === "with an older token") await watcher.renew();
      if (when === "after a live event") await expectAllUpToNow(first, lease, "stream.live");
      await watcher.withdraw();
      const { runId } = await lease.mustRead();
      await Promise.all(
        [first, second].map((stream) => expectNeverCarries(context, stream, ({ run_id }) => run_id === runId)),
      );
      await expectAllUpToNow(owners, lease, "stream.live");
      await expectAllUpToNow(namesakes, lease.by(namesake), "stream.live");
    },
  }),

  property({
    id: "run-stream-after-a-withdrawal",
    covers: ["stream.withdrawn"],
    supplementary: true,
    cost: ["mid-pass", "time"],
    ...fixed,
    async run(context) {
      const { seen: stream } = await midPass(context, SMALL, async ({ owner, artifact }) => {
        const [lease, watcher] = [await owner.open(artifact), await owner.colleague()];
        const meanwhile = async (): Promise<Stream> => {
          const stream = await Stream.ready(watcher, { runId: await runUnderWay(owner, "read_range") });
          await watcher.withdraw();
          return stream;
        };
        return { send: () => lease.read(), meanwhile };
      });
      await expectNeverCarries(context, stream, isLast);
    },
  }),
];
