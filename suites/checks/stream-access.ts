import type { Fields } from "../../spec/judges/finding.ts";
import { isLast, runsOf } from "../../spec/judges/history.ts";
import { CLOSE_REFUSED } from "../../spec/protocol.ts";
import { property } from "../stage/server-check.ts";
import { expectThat } from "../world/expect.ts";
import { midPass } from "../world/mid-pass.ts";
import { Stream } from "../world/stream.ts";
import type { World } from "../world/world.ts";
import { expectAllUpToNow, runUnderWay } from "./support/following.ts";
import { BOTH, every, fixed, only, SMALL } from "./support/shapes.ts";
import { CALL_DEEDS, commitAll, type Deed } from "./support/traffic.ts";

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

export const STREAM_ACCESS_CHECKS = [
  property({
    id: "streams-of-two-workspaces",
    covers: ["stream.scope"],
    needs: ["stream"],
    ...every<{ live: boolean; theirs: Deed[] }>({ live: BOTH, theirs: [["read"], CALL_DEEDS] }),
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
    needs: ["mid-pass", "time"],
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
