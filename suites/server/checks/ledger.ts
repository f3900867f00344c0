import fc from "fast-check";
import { MIB, unique } from "../../../fixtures/generators/binary.ts";
import type { Damage } from "../../../fixtures/generators/damage.ts";
import { anyReading, at, place, spot, uniqueReading } from "../../../fixtures/generators/ranges.ts";
import { progressOf } from "../../../spec/judges/events.ts";
import { cursorOf, isLast, runsOf } from "../../../spec/judges/history.ts";
import { judgeSameEvents } from "../../../spec/judges/parity.ts";
import { Late } from "../../engine/check.ts";
import { poll } from "../../targets/clock.ts";
import { keepBusy, upTo } from "../../targets/loops.ts";
import { assume, expectNo, expectSame, expectThat } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { property } from "../check.ts";
import type { Answer } from "../history/answer.ts";
import { readsOf } from "./support/following.ts";
import { REVOCATION_KINDS, type Revocation, revocation, revoke } from "./support/revocation.ts";
import { fixed, only, READINGS, SLOW_CASES, SMALL } from "./support/shapes.ts";
import {
  ALL_CALL_KINDS,
  type CallKind,
  callKinds,
  calls,
  makeCall,
  makeCalls,
  SIMPLE_CALL_KINDS,
} from "./support/traffic.ts";

const LOOKS_BY_WATCHING = 4;

export const LEDGER_CHECKS = [
  property({
    id: "ledger-against-history",
    // Every case's ledger is reconciled with its calls. This one makes each kind of call and refusal.
    covers: [
      "ledger.every-call",
      "ledger.event-fields",
      "ledger.only-calls",
      "ledger.life-cycle",
      "ledger.outcome",
      "ledger.progress",
      "ledger.metrics",
      "ledger.cursors",
      "ledger.no-secrets",
    ],
    given: fc.record({ size: fc.constantFrom<number>(20_000, 0, 200_000), all: callKinds(5), atOnce: fc.boolean() }),
    examples: [
      ...ALL_CALL_KINDS.map((kind) => ({ size: 200_000, all: [kind], atOnce: false })),
      ...[0, MIB].map((size) => ({ size, all: SIMPLE_CALL_KINDS, atOnce: true })),
    ],
    async run(context, { size, all, atOnce }) {
      const { owner, lease } = await context.leased({ size });
      if (atOnce) await Promise.all(all.map((kind) => makeCall(lease, kind)));
      else await makeCalls(lease, all);
      await owner.events();
    },
  }),

  property({
    id: "calls-long-after-the-open",
    // The recorder holds each duration against its call's, for a server that times a run from something older.
    covers: ["ledger.metrics"],
    cost: ["time"],
    ...fixed,
    async run(context) {
      const { owner, lease } = await context.leased(SMALL);
      await keepBusy(1, upTo(4), () => context.sleep(400).then(() => lease.read()));
      await lease.close();
      await owner.events();
    },
  }),

  property({
    id: "a-flood-of-refusals",
    // Servers stop recording a noisy caller, or lock it out.
    covers: ["ledger.every-call"],
    ...only<Revocation>("withdrawal", "close"),
    async run(context, kind) {
      const { owner, artifact, lease } = await context.leased(SMALL);
      const theirs = await (await owner.colleague()).open(artifact);
      await revoke(theirs, kind);
      await keepBusy(4, upTo(70), () => theirs.read());
      await (kind === "close" ? await theirs.caller.open(artifact) : lease).mustRead();
      await owner.events();
    },
  }),

  property({
    id: "last-event-before-the-response",
    covers: ["ledger.ended-first"],
    given: calls(3),
    examples: [SIMPLE_CALL_KINDS],
    async run(context, all) {
      const { owner, lease } = await context.leased(SMALL);
      let after = 0;
      for (const kind of all) {
        const { runId, tool } = await makeCall(lease, kind);
        const events = await owner.events({ after });
        const run = events.filter(({ run_id }) => run_id === runId);
        const stages = run.map(({ stage }) => stage);
        expectThat(
          !runId || run.some(isLast),
          `the last event of ${tool} is not readable after its response`,
          "completed or failed",
          stages,
        );
        after = Math.max(after, cursorOf(events.at(-1)));
      }
    },
  }),

  property({
    id: "started-during-the-pass",
    covers: ["ledger.started-early"],
    cost: ["mid-pass"],
    given: anyReading,
    examples: READINGS.slice(0, 1),
    cases: SLOW_CASES,
    async run(context, { binary, range }) {
      let wasHeld = false;
      const look = () =>
        midPass(context, binary, async ({ owner, artifact }, held) => {
          const lease = await owner.open(artifact);
          const started = async (): Promise<boolean> => (await readsOf(owner)).some(({ stage }) => stage === "started");
          wasHeld = held;
          return {
            send: () => lease.read(range),
            meanwhile: () => (held ? poll(started, context.timeouts.promptlyMs, context.signal) : started()),
          };
        });
      for (let looks = 0; looks < LOOKS_BY_WATCHING && !wasHeld; looks++) if ((await look()).seen) return;
      throw new Late({
        message: "a read has no started event while its pass is under way",
        expected: "started",
        actual: "no event",
      });
    },
  }),

  property({
    id: "progress-over-a-short-source",
    covers: ["ledger.actual-progress"],
    given: fc
      .tuple(uniqueReading, fc.option(spot))
      .map(([reading, spot]) => ({ ...reading, left: spot && place(spot, reading.binary.size - 1) })),
    examples: [null, 0, 10, 70_000, 199_999].map((left) => ({ binary: unique(200_000), range: at(0), left })),
    async run(context, { binary, range, left }) {
      const { owner, artifact, lease } = await context.leased(binary);
      const damage: Damage = left === null ? { kind: "remove" } : { kind: "cut", to: left };
      await artifact.damage(damage);
      await lease.read(range);
      const counted = Math.max(0, ...progressOf(await readsOf(owner)).map(({ completed }) => completed));
      expectThat(
        counted <= (left ?? 0),
        "progress counts more bytes than the source has",
        `at most ${left ?? 0}`,
        counted,
      );
    },
  }),

  property({
    id: "what-a-run-touched",
    covers: ["ledger.subject"],
    ...only(at(100, 1_000)),
    async run(context, range) {
      const { owner, artifact, lease } = await context.leased(SMALL);
      const stranger = await owner.namesake();
      await lease.by(stranger).read(range);
      const calls = [lease.opened as Answer, await lease.read(range), await lease.call(context.offered("peek"), range)];
      if (context.hasTransfer) calls.push(await lease.transfer());
      calls.push(await lease.close());
      const runs = runsOf(await owner.events());
      for (const { tool, runId } of calls) {
        const isRead = tool === "read_range" || tool === "peek";
        const due = { artifact_id: artifact.id, ...(tool !== "peek" && { lease_id: lease.id }), ...(isRead && range) };
        const last = runs.get(runId)?.findLast(isLast);
        const named = Object.fromEntries(Object.keys(due).map((name) => [name, last?.[name]]));
        if (last) expectSame(named, due, "a run's last event does not name what it touched");
      }
      const leak = (await stranger.events()).find((event) => JSON.stringify(event).includes(artifact.id));
      expectThat(!leak, "an event names an artifact that its caller had no right to", "no such id", leak);
    },
  }),

  property({
    id: "events-stay-as-they-were",
    covers: ["ledger.immutable"],
    given: fc.record({ all: calls(3), kind: revocation }),
    examples: REVOCATION_KINDS.map((kind) => ({ all: ["read" as const, "peek" as const], kind })),
    async run(context, { all, kind }) {
      const { owner, lease } = await context.leased(SMALL);
      const reader = await owner.colleague();
      await makeCalls(lease, all);
      const before = await reader.events();
      await revoke(lease, kind);
      await lease.read();
      const later = (await reader.events()).filter((event) => cursorOf(event) <= cursorOf(before.at(-1)));
      assume(before.length > 0, "the ledger is empty");
      expectNo(judgeSameEvents("ledger.immutable", "a later reading", before, later));
    },
  }),

  property({
    id: "ledgers-of-two-workspaces",
    covers: ["ledger.scope"],
    ...only<{ mine: CallKind[]; theirs: CallKind[] }>(
      { mine: [], theirs: ["read"] },
      { mine: SIMPLE_CALL_KINDS, theirs: SIMPLE_CALL_KINDS },
    ),
    async run(context, { mine, theirs }) {
      const { owner, lease } = await context.leased(SMALL);
      const namesake = await owner.namesake();
      const theirLease = await namesake.open(await namesake.retain(SMALL));
      await Promise.all([makeCalls(lease, mine), makeCalls(theirLease, theirs)]);
      await lease.by(namesake).read();
      const [events, foreign] = [await owner.events(), new Set((await namesake.events()).map(({ run_id }) => run_id))];
      const shared = events.find(({ run_id }) => foreign.has(run_id));
      expectThat(!shared, "an event is in the ledgers of two workspaces", "none", shared);
      expectNo(
        judgeSameEvents("ledger.scope", "a colleague's reading", events, await (await owner.colleague()).events()),
      );
    },
  }),
];
