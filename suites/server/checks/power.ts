import fc from "fast-check";
import { allOf } from "../../../fixtures/generators/all-of.ts";
import { UsageError } from "../../../reports/usage-error.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { Lacking } from "../../engine/check.ts";
import { Refused } from "../../targets/environment/fault.ts";
import { lackFor } from "../../targets/environment/means.ts";
import { PowerSupply } from "../../targets/environment/power/supply.ts";
import type { CaseContext } from "../case/context.ts";
import { type Condition, property, type ServerCheck } from "../check.ts";
import { killUnderLoad } from "./crash.ts";
import { type FactName, LEDGER_FACT_NAMES, STATE_FACT_NAMES } from "./support/facts.ts";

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
  await context.restart("crash", dropUnsynced);
  context.spoiled = false;
  if (refusal) throw new Lacking(refusal.message);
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
      const supply = await startTraced(context);
      await killUnderLoad(context, given, { names, requirementOf, kill: () => losePower(context, supply) });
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
