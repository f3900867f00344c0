import fc from "fast-check";
import { allOf } from "../../../fixtures/generators/all-of.ts";
import { groupBy } from "../../../reports/outline.ts";
import { UsageError } from "../../../reports/usage-error.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { Lacking } from "../../engine/check.ts";
import { Refused } from "../../targets/environment/fault.ts";
import { lackFor } from "../../targets/environment/means.ts";
import { PowerSupply } from "../../targets/environment/power/supply.ts";
import type { CaseContext } from "../case/context.ts";
import { type Condition, property, type ServerCheck } from "../check.ts";
import { killUnderLoad } from "./crash.ts";
import { FACTS, type FactName, LEDGER_FACT_NAMES, STATE_FACT_NAMES } from "./support/facts.ts";

const MOST_SHOWN = 4;

const requirementOf = (name: FactName): RequirementId =>
  LEDGER_FACT_NAMES.includes(name) ? "power.events" : "power.state";

const listed = (items: string[]): string =>
  `${items.slice(0, MOST_SHOWN).join("; ")}${items.length > MOST_SHOWN ? `; and ${items.length - MOST_SHOWN} more` : ""}`;

async function startTraced(context: CaseContext): Promise<PowerSupply> {
  const lack = lackFor(context.target, "strace");
  if (lack) throw new Lacking(lack);
  const supply = new PowerSupply();
  context.defer(() => supply.close());
  // No other case is to find it still traced.
  context.spoil();
  await context.target.restart("afresh", supply.launch).catch((error) => {
    if (!(error instanceof UsageError)) throw error;
    context.lost = error;
    throw new Lacking("the target does not start under strace");
  });
  supply.settle();
  return supply;
}

async function losePower(context: CaseContext, supply: PowerSupply): Promise<void> {
  const { steps, target } = context;
  let refusal: Refused | undefined;
  const dropUnsynced = (): void => {
    try {
      const { lost, inDoubt } = supply.cut(target.stateDirectory);
      steps.add(`before that start, lose power, and with it ${listed(lost) || "nothing"}`);
      if (inDoubt.length > 0)
        steps.trust(
          "some files were changed in ways that the harness cannot follow, such as mmap, and were kept whole",
        );
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      refusal = error;
    }
  };
  await context.restart("power loss", dropUnsynced);
  context.spoiled = false;
  if (refusal) throw new Lacking(refusal.message);
}

/**
 * The next sync of a shared file hides a missing one, so power has to go right after the answer that lacked it. This
 * makes each kind of answer alone, and gives the one that leaves a path unsynced which the fewest others do.
 */
async function leastSynced(
  context: CaseContext,
  supply: PowerSupply,
  names: FactName[],
): Promise<FactName | undefined> {
  const unsynced = (): Map<string, string> => supply.unsynced(context.target.stateDirectory);
  const left: { name: FactName; path: string }[] = [];
  try {
    for (const name of names) {
      const fact = FACTS[name](context, requirementOf(name));
      await fact.next();
      const before = unsynced();
      await fact.next();
      for (const [path, state] of unsynced()) if (before.get(path) !== state) left.push({ name, path });
    }
  } catch (error) {
    throw error instanceof Refused ? new Lacking(error.message) : error;
  }
  const [rarest] = [...groupBy(left, ({ path }) => path).values()].sort((a, b) => a.length - b.length);
  return rarest?.[0]?.name;
}

/** One check covers both requirements where it can, so that they share the two starts that it takes. */
const lossOfPower = (id: string, covers: ServerCheck["covers"], names: FactName[], ledger: Condition): ServerCheck =>
  property({
    id,
    covers,
    tries: "a loss of power",
    requires: ["power", ledger],
    cost: ["much work", "process"],
    given: fc.record({ last: allOf(names), factsBefore: fc.noBias(fc.nat(6)) }),
    cases: 1,
    async run(context, given) {
      const lose = (supply: PowerSupply, facts: typeof given): Promise<void> =>
        killUnderLoad(context, facts, { names, requirementOf, kill: () => losePower(context, supply) });
      const supply = await startTraced(context);
      const suspect = await leastSynced(context, supply, given.last);
      await lose(supply, given);
      if (!suspect) return;
      if (context.hasLedger) await context.reconcile();
      await lose(await startTraced(context), { last: [suspect], factsBefore: 0 });
    },
  });

export const POWER_CHECKS = [
  lossOfPower(
    "a-loss-of-power",
    ["power.state", "power.events"],
    [...STATE_FACT_NAMES, ...LEDGER_FACT_NAMES],
    "ledger",
  ),
  lossOfPower("a-loss-of-power-with-no-ledger", ["power.state"], STATE_FACT_NAMES, "no ledger"),
];
