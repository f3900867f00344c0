import type { Answer } from "../history/answer.ts";
import type { CaseContext, Owned } from "./context.ts";

/** One try at doing something while a read's pass is under way. */
export interface Plan<Seen> {
  send(): Promise<Answer>;
  /** Has taken effect, when it resolves, before the pass ended. */
  meanwhile?(): Promise<Seen>;
  /** The pass is kept from ending before this time. */
  until?: number;
}

export interface Caught<Seen> {
  answer: Answer;
  seen: Seen;
}

/** It is called anew for each try, with a new principal in the same workspace. `held` tells a hold from a watch. */
export type Planner<Seen> = (owned: Owned, held: boolean) => Promise<Plan<Seen>>;

/** What would let the harness catch a pass that it cannot catch by watching. */
export function remedyFor({ target, settings: { hooks }, hasTransfer }: CaseContext): string {
  if (!target.driver.hold) return "add the `hold` capability";
  if (hooks.holdFault) return hooks.holdFault;
  return hasTransfer && !hooks.holdsTransfers
    ? "have the `hold` hold a transfer's pass too"
    : "rely on the checks that use its `hold`";
}

/** Work that is awaited later, and of which it can be asked meanwhile whether it is over. */
export function begin<Value>(
  context: CaseContext,
  work: Promise<Value>,
): [work: Promise<Value>, isOver: () => boolean] {
  let over = false;
  const noted = work.finally(() => {
    over = true;
  });
  return [context.background(noted), () => over];
}
