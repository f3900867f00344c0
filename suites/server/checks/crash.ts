import fc from "fast-check";
import { allOf } from "../../../fixtures/generators/all-of.ts";
import { MIB, unique } from "../../../fixtures/generators/binary.ts";
import type { Fields } from "../../../spec/judges/finding.ts";
import { cursorOf, endOf, isLast, runsOf } from "../../../spec/judges/history.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { Lacking } from "../../engine/check.ts";
import { poll } from "../../targets/clock.ts";
import { keepBusy, upTo } from "../../targets/loops.ts";
import type { Caller } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { assume, expectServed, expectThat } from "../case/expect.ts";
import { hold } from "../case/mid-pass.ts";
import { type Condition, property, type ServerCheck } from "../check.ts";
import {
  advance,
  FACTS,
  type FactName,
  LEDGER_FACT_NAMES,
  type Running,
  STATE_FACT_NAMES,
  verifyEach,
} from "./support/facts.ts";
import { fixed } from "./support/shapes.ts";

const WORKERS = 4;
const MOST_FACTS = 200;

/** Keeps callers busy until the target is killed. What goes wrong for them from then on is the crash's doing. */
function load(
  context: CaseContext,
  workers: number,
  work: () => Promise<unknown>,
  rounds: number,
): { crash(kill?: () => Promise<void>): Promise<void> } {
  let [crashing, back] = [false, false];
  const more = upTo(rounds);
  const untilKilled = (): Promise<unknown> =>
    work().catch((error) => {
      if (!crashing) throw error;
      back = true;
    });
  const busy = context.background(keepBusy(workers, () => !back && more(), untilKilled));
  return {
    async crash(kill = () => context.restart("crash")) {
      crashing = true;
      await kill().finally(() => {
        back = true;
      });
      await busy;
    },
  };
}

interface Killing {
  names: FactName[];
  requirementOf(name: FactName): RequirementId;
  kill?(): Promise<void>;
}

/** Establishes facts while others are being established, kills the target, and checks them all. */
export async function killUnderLoad(
  context: CaseContext,
  { last, factsBefore }: { last: FactName[]; factsBefore: number },
  { names, requirementOf, kill }: Killing,
): Promise<void> {
  const begin = (name: FactName): Running => FACTS[name](context, requirementOf(name));
  const established: Running[] = [];
  const repeatable = names.filter((name) => name !== "lease being read");
  let count = 0;
  const establishOne = async (): Promise<void> => {
    const fact = begin(repeatable[count++ % repeatable.length] as FactName);
    await fact.next();
    await fact.next();
    established.push(fact);
  };
  const lastFacts = last.map(begin);
  await advance(lastFacts);
  const { crash } = load(context, factsBefore > 0 ? WORKERS : 0, establishOne, MOST_FACTS);
  await poll(() => established.length >= factsBefore, context.timeouts.promptlyMs, context.signal);
  // The kill follows the last of these answers in the same turn, before any delayed write can happen.
  await advance(lastFacts);
  await crash(kill);
  await verifyEach(context, [...lastFacts, ...established]);
}

const killedUnderLoad = (
  id: string,
  requirement: RequirementId,
  names: FactName[],
  requires: Condition[],
): ServerCheck =>
  property({
    id,
    covers: [requirement],
    requires,
    cost: ["much work", "process"],
    given: fc.record({ last: allOf(names), factsBefore: fc.noBias(fc.nat(20)) }),
    cases: 1,
    run: (context, given) => killUnderLoad(context, given, { names, requirementOf: () => requirement }),
  });

const unfinishedRuns = async (reader: Caller): Promise<Fields[][]> =>
  [...runsOf(await reader.events()).values()].filter((run) => !run.some(isLast));

async function expectInterrupted(reader: Caller): Promise<void> {
  const { timeouts, signal } = reader.context;
  await poll(async () => (await unfinishedRuns(reader)).length === 0, timeouts.promptlyMs, signal);
  const runs = runsOf(await reader.events());
  const cutOff = [...runs.values()].filter((run) => endOf(run) !== "ok" && endOf(run) !== "unavailable");
  assume(cutOff.length > 0, "no run was under way at the moment of the kill");
  const ends = cutOff.map((run) => endOf(run) ?? "no last event");
  expectThat(
    ends.every((end) => end === "interrupted"),
    "a run that the crash cut off is not marked so",
    "failed, with interrupted",
    ends,
    "crash.interrupted",
  );
  const orphan = cutOff.find(
    (run) => cursorOf(run.at(-1)) > (cursorOf(runs.get(run[0]?.parent_run_id)?.at(-1)) || Infinity),
  );
  expectThat(
    !orphan,
    "a child was interrupted after its workflow",
    "the child first",
    orphan?.at(-1),
    "crash.interrupted",
  );
}

export const CRASH_CHECKS = [
  killedUnderLoad("state-across-a-kill", "crash.state", [...STATE_FACT_NAMES, "lease being read"], []),
  killedUnderLoad("events-across-a-kill", "crash.events", LEDGER_FACT_NAMES, ["ledger"]),

  property({
    id: "runs-cut-off-by-a-kill",
    covers: ["crash.interrupted"],
    requires: ["ledger"],
    cost: ["much work", "process"],
    ...fixed,
    async run(context) {
      if (!context.target.canRestart) throw new Lacking("the harness cannot restart the target");
      const held = context.canHold;
      const { owner, artifact, lease } = await context.leased(
        unique(held ? 100 : Math.min(8 * MIB, context.largeBytes)),
      );
      if (held) await hold(context, artifact);
      let calls = 0;
      const { crash } = load(
        context,
        WORKERS,
        async () => expectServed(await lease.call(calls++ % 2 ? "read_range" : context.offered("peek"))),
        2_000,
      );
      const readsUnderWay = async (): Promise<number> =>
        (await unfinishedRuns(owner)).filter(([first]) => first?.tool === "read_range").length;
      await poll(async () => (await readsUnderWay()) >= WORKERS - 1, context.timeouts.liveEventMs, context.signal);
      await crash();
      await expectInterrupted(owner);
    },
  }),
];
