import fc from "fast-check";
import { allOf } from "../../../fixtures/generators/all-of.ts";
import { delivery, tiling } from "../../../fixtures/generators/ranges.ts";
import { judgeParity } from "../../../spec/judges/parity.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { SCENARIO } from "../../../spec/schemas/evidence.ts";
import { Late } from "../../engine/check.ts";
import { sleepUntil } from "../../targets/clock.ts";
import type { Lease } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { assume, expectRefusal, expectSuccess } from "../case/expect.ts";
import { property } from "../check.ts";
import type { Answer } from "../history/answer.ts";
import { advance, FACTS, type FactName, LEDGER_FACT_NAMES, STATE_FACT_NAMES, verifyEach } from "./support/facts.ts";
import { fixed, SLOW_CASES, SMALL } from "./support/shapes.ts";
import { expectRebuilt } from "./support/slices.ts";

const REQUIREMENT_OF: Record<FactName, RequirementId> = {
  artifact: "durable.artifacts",
  "empty artifact": "durable.artifacts",
  token: "durable.artifacts",
  "renewed token": "durable.artifacts",
  lease: "durable.leases",
  "lease being read": "durable.leases",
  close: "durable.revocations",
  withdrawal: "durable.revocations",
  "policy change": "durable.revocations",
  deletion: "retention.durable",
  "events seen": "durable.events",
  "run answered": "durable.events",
  "run refused": "durable.events",
};

/** Long enough to show in a lease's end, for a server whose time stands still while it is down. */
const DOWN_MS = 1_100;

const survive =
  (interrupt: (context: CaseContext) => Promise<void>) => async (context: CaseContext, names: FactName[]) => {
    const facts = names.map((name) => FACTS[name](context, REQUIREMENT_OF[name]));
    await advance(facts);
    await advance(facts);
    await interrupt(context);
    await verifyEach(context, facts);
  };
const surviveRecreation = survive((context) => context.recreate());
// Twice, for a server that loads its state and then saves only what it has changed since.
const surviveRestart = survive((context) =>
  context.restart("restart").then(() => context.restart("restart", () => context.sleep(DOWN_MS))),
);

const someOf = (names: FactName[]) => ({
  given: fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: names.length, size: "xsmall" }),
  examples: [names],
  cases: SLOW_CASES,
});

const STATE: [RequirementId, ...RequirementId[]] = ["durable.artifacts", "durable.leases", "durable.revocations"];

export const DURABILITY_CHECKS = [
  property({
    id: SCENARIO.check,
    covers: ["read.any-order", "durable.artifacts", "stream.replay"],
    supplementary: true,
    cost: ["recreate"],
    ...fixed,
    async run(context) {
      const { artifact, lease } = await context.leased({ size: SCENARIO.byteLength });
      const ranges = tiling(artifact.size);
      const reads: Answer[] = [];
      for (const range of ranges.slice(0, SCENARIO.piecesKept)) reads.push(await lease.mustRead(range));
      await context.recreate();
      for (const range of [...ranges.slice(SCENARIO.piecesKept).reverse(), ...ranges.slice(0, 1)]) {
        reads.push(await lease.read(range));
        if (reads.length === SCENARIO.piecesKept + 1) expectSuccess(reads.at(-1) as Answer, "durable.artifacts");
      }
      expectRebuilt(artifact, reads);
      await lease.close();
      // So that the retained ledger shows a workflow too.
      if (context.hasPeek) await lease.call("peek");
      if (context.hasLedger) await context.reconcile();
      const [difference] = judgeParity((await context.trace()).ledgers);
      if (difference) throw new Late(difference);
    },
  }),

  property({
    id: "download-across-recreation",
    covers: ["durable.artifacts"],
    cost: ["recreate"],
    given: fc.record({ delivery, before: fc.nat(30) }),
    cases: SLOW_CASES,
    async run(context, { delivery: { binary, ranges }, before }) {
      const { artifact, lease } = await context.leased(binary);
      const kept = await Promise.all(ranges.slice(0, before % ranges.length).map((range) => lease.mustRead(range)));
      await context.recreate();
      expectRebuilt(artifact, [
        ...kept,
        ...(await Promise.all(ranges.slice(kept.length).map((range) => lease.read(range)))),
      ]);
    },
  }),

  property({
    id: "state-across-recreation",
    covers: STATE,
    cost: ["recreate"],
    ...someOf(STATE_FACT_NAMES),
    run: surviveRecreation,
  }),
  property({
    id: "events-across-recreation",
    covers: ["durable.events"],
    cost: ["recreate"],
    ...someOf(LEDGER_FACT_NAMES),
    run: surviveRecreation,
  }),

  property({
    id: "state-and-events-across-a-restart",
    covers: [...STATE, "durable.events"],
    alsoTests: ["ledger.life-cycle", "access.policy"],
    // A target that the harness cannot restart is judged on recreation alone.
    supplementary: true,
    cost: ["much work", "process"],
    given: allOf([...STATE_FACT_NAMES, ...LEDGER_FACT_NAMES]),
    cases: 1,
    run: (context, names) =>
      surviveRestart(
        context,
        names.filter((name) => context.hasLedger || STATE_FACT_NAMES.includes(name)),
      ),
  }),

  property({
    id: "end-of-a-lease-across-a-restart",
    covers: ["durable.leases"],
    cost: ["recreate", "time"],
    ...fixed,
    async run(context) {
      const { owner, artifact, lease: shorter } = await context.leased(SMALL, context.ttl(1));
      const lease = await owner.open(artifact, context.ttl(2));
      // These end at different points of a second, for a server that stores an end in whole seconds.
      const lasting: Lease[] = [];
      for (const beforeEndMs of [1_500, 1_250, 1_000]) {
        await sleepUntil(lease.earliestEnd - beforeEndMs, context.signal);
        lasting.push(
          await owner.open(artifact, context.ttl(2) + Math.floor((2 * context.settings.slowestRestartMs) / 1000)),
        );
      }
      // Late enough that a lifetime counted anew from here would end well after the original.
      await context.waitUntil(lease.earliestEnd - 500, "half a second before the ttl is over");
      await context.recreate();
      if (context.target.driver.recreate && context.target.canRestart) await context.restart("restart");
      let inTime = 0;
      for (const it of lasting) {
        await context.waitUntil(it.earliestEnd - 200, `200 ms before the ttl of ${it.name} is over`);
        const read = await it.read();
        if (read.answeredAt >= it.earliestEnd) continue;
        expectSuccess(read);
        inTime += 1;
      }
      await context.waitUntil(lease.latestEnd, "a second after the longer ttl");
      for (const ended of [lease, shorter]) expectRefusal(await ended.read(), "scope_denied");
      assume(inTime > 0, "the restart took so long that no lease was read just before its end: try --time-scale");
    },
  }),
];
