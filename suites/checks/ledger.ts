import fc from "fast-check";
import { MIB, unique } from "../../fixtures/generators/binary.ts";
import type { Damage } from "../../fixtures/generators/damage.ts";
import { anyReading, at, place, spot, uniqueReading } from "../../fixtures/generators/ranges.ts";
import { progressOf } from "../../spec/judges/events.ts";
import { cursorOf, isLast } from "../../spec/judges/history.ts";
import { judgeSameEvents } from "../../spec/judges/parity.ts";
import { Late } from "../engine/check.ts";
import { poll } from "../harness/clock.ts";
import { keepBusy, upTo } from "../harness/loops.ts";
import { property } from "../stage/server-check.ts";
import { assume, expectNo, expectThat } from "../world/expect.ts";
import { midPass } from "../world/mid-pass.ts";
import { readsOf } from "./support/following.ts";
import { REVOCATION_KINDS, type Revocation, revocation, revoke } from "./support/revocation.ts";
import { fixed, only, READINGS, SLOW_CASES, SMALL } from "./support/shapes.ts";
import { ALL_DEEDS, CALL_DEEDS, calls, commit, commitAll, type Deed, deeds } from "./support/traffic.ts";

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
    given: fc.record({ size: fc.constantFrom<number>(20_000, 0, 200_000), all: deeds(5), atOnce: fc.boolean() }),
    examples: [
      ...ALL_DEEDS.map((deed) => ({ size: 200_000, all: [deed], atOnce: false })),
      ...[0, MIB].map((size) => ({ size, all: CALL_DEEDS, atOnce: true })),
    ],
    async run(world, { size, all, atOnce }) {
      const { owner, lease } = await world.leased({ size });
      if (atOnce) await Promise.all(all.map((deed) => commit(lease, deed)));
      else await commitAll(lease, all);
      await owner.events();
    },
  }),

  property({
    id: "calls-long-after-the-open",
    // The recorder holds each duration against its call's, for a server that times a run from something older.
    covers: ["ledger.metrics"],
    needs: ["time"],
    ...fixed,
    async run(world) {
      const { owner, lease } = await world.leased(SMALL);
      await keepBusy(1, upTo(4), () => world.sleep(400).then(() => lease.read()));
      await lease.close();
      await owner.events();
    },
  }),

  property({
    id: "a-flood-of-refusals",
    // Servers stop recording a noisy caller, or lock it out.
    covers: ["ledger.every-call"],
    ...only<Revocation>("withdrawal", "close"),
    async run(world, kind) {
      const { owner, artifact, lease } = await world.leased(SMALL);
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
    examples: [CALL_DEEDS],
    async run(world, all) {
      const { owner, lease } = await world.leased(SMALL);
      let after = 0;
      for (const deed of all) {
        const { runId, tool } = await commit(lease, deed);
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
    needs: ["mid-pass"],
    given: anyReading,
    examples: READINGS.slice(0, 1),
    cases: SLOW_CASES,
    async run(world, { binary, range }) {
      let wasHeld = false;
      const look = () =>
        midPass(world, binary, async ({ owner, artifact }, held) => {
          const lease = await owner.open(artifact);
          const started = async (): Promise<boolean> => (await readsOf(owner)).some(({ stage }) => stage === "started");
          wasHeld = held;
          return {
            send: () => lease.read(range),
            meanwhile: () => (held ? poll(started, world.patience.promptlyMs, world.signal) : started()),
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
    async run(world, { binary, range, left }) {
      const { owner, artifact, lease } = await world.leased(binary);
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
    id: "events-stay-as-they-were",
    covers: ["ledger.immutable"],
    given: fc.record({ all: calls(3), kind: revocation }),
    examples: REVOCATION_KINDS.map((kind) => ({ all: ["read" as const, "peek" as const], kind })),
    async run(world, { all, kind }) {
      const { owner, lease } = await world.leased(SMALL);
      const reader = await owner.colleague();
      await commitAll(lease, all);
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
    ...only<{ mine: Deed[]; theirs: Deed[] }>({ mine: [], theirs: ["read"] }, { mine: CALL_DEEDS, theirs: CALL_DEEDS }),
    async run(world, { mine, theirs }) {
      const { owner, lease } = await world.leased(SMALL);
      const namesake = await owner.namesake();
      const theirLease = await namesake.open(await namesake.retain(SMALL));
      await Promise.all([commitAll(lease, mine), commitAll(theirLease, theirs)]);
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
