import fc from "fast-check";
import { cursorOf, runsOf } from "../../../spec/judges/history.ts";
import { CLOSE_REFUSED } from "../../../spec/protocol.ts";
import { type Caller, newId } from "../case/caller.ts";
import { expectThat } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { Stream } from "../case/stream.ts";
import { property } from "../check.ts";
import { above, runUnderWay } from "./support/following.ts";
import { BOTH, every, fixed, SMALL } from "./support/shapes.ts";
import { calls, makeCall, makeCalls } from "./support/traffic.ts";

/** Another stream, opened later, shows when anything that was going to come has come. */
async function waitForWitness(reader: Caller): Promise<void> {
  const [witness, events] = [await Stream.ready(reader), await reader.events()];
  await witness.expect("the stored events", () => witness.has(events.at(-1)), undefined, "stream.replay");
}

export const RUN_STREAM_CHECKS = [
  property({
    id: "stored-events-of-one-run",
    covers: ["stream.run"],
    cost: ["stream"],
    given: fc.record({ all: calls(2), run: fc.nat(8), skipFirst: fc.boolean() }),
    examples: [1, 2].flatMap((run) =>
      [false, true].map((skipFirst) => ({ all: ["peek" as const, "read" as const], run, skipFirst })),
    ),
    async run(context, { all, run: index, skipFirst }) {
      const { owner, lease } = await context.leased(SMALL);
      await makeCalls(lease, all);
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
    cost: ["mid-pass", "stream"],
    ...every({ fails: BOTH, wanted: ["read_range", "peek"] as const }),
    async run(context, { fails, wanted }) {
      const tool = context.offered(wanted);
      const { seen, answer } = await midPass(context, SMALL, async ({ owner, artifact }) => {
        const [lease, namesake] = [await owner.open(artifact), await owner.namesake()];
        const meanwhile = async (): Promise<{ owner: Caller; streams: [Stream, Stream] }> => {
          const runId = await runUnderWay(owner, tool);
          const streams = await Promise.all([Stream.ready(owner, { runId }), Stream.open(namesake, { runId })]);
          await Promise.all([makeCall(lease, "refused close"), fails && owner.changePolicy()]);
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
    cost: ["time"],
    ...fixed,
    async run(context) {
      const { owner, lease } = await context.leased(SMALL);
      await makeCall(lease, "peek");
      const namesake = await owner.namesake();
      const foreign = [...runsOf(await owner.events()).keys()].map((runId) =>
        Stream.open(namesake, { runId: String(runId) }),
      );
      const streams = await Promise.all([...foreign, Stream.open(owner, { runId: newId() })]);
      await lease.read();
      await Promise.all(
        streams.map((stream) => stream.until(() => stream.events.length > 0, context.timeouts.liveEventMs)),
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
];
