import { type Binary, SALT_BYTES } from "../../../fixtures/generators/binary.ts";
import { Lacking } from "../../engine/check.ts";
import { now, poll, sleepUntil } from "../../targets/clock.ts";
import type { Artifact } from "./artifact.ts";
import type { CaseContext } from "./context.ts";
import { assume, expectServed } from "./expect.ts";

import { begin, type Caught, type Planner, remedyFor } from "./pass-plan.ts";
import { byWatching } from "./watching.ts";

/** Keeps the artifact's passes waiting until the returned function is called, or the case ends. */
export async function hold(
  context: CaseContext,
  { id, name }: Artifact,
): Promise<{ waiting(): Promise<number>; release(): Promise<void> }> {
  const holds = context.target.driver.hold;
  if (!holds) throw new Lacking(remedyFor(context));
  let released = false;
  await context.transport.control("holding a pass", () => holds.begin(id));
  // Not through the line, which sends nothing more once the run is stopped.
  context.defer(() => released || void holds.end(id).catch(() => {}));
  context.steps.add(`hold the passes over ${name}`);
  return {
    waiting: () => context.transport.control("counting held passes", () => holds.count(id)),
    async release() {
      // A hold ends with its process.
      if (context.target.driver.hold !== holds) return;
      await context.transport.control("releasing a hold", () => holds.end(id));
      released = true;
      context.steps.add(`release the passes over ${name}`);
    },
  };
}

async function byHolding<Seen>(context: CaseContext, binary: Binary, planner: Planner<Seen>): Promise<Caught<Seen>> {
  // A hold is on an artifact's id, which equal contents may share across workspaces.
  const owned = await context.retained({ ...binary, size: Math.max(binary.size, SALT_BYTES), unique: true });
  const plan = await planner(owned, true);
  const { waiting, release } = await hold(context, owned.artifact);
  const [reading, answered] = begin(context, plan.send());
  await poll(async () => answered() || (await waiting()) > 0, context.timeouts.promptlyMs, context.signal);
  if (answered() && plan.until === undefined) expectServed(await reading);
  assume(!answered() && (await waiting()) > 0, "the `hold` capability held no pass of a read");

  const begunBy = now();
  const seen = (await plan.meanwhile?.()) as Seen;
  if (plan.until) await sleepUntil(plan.until, context.signal);
  const [answeredEarly, outlasted] = [answered(), now()];
  await release();
  const answer = await reading;
  assume(!answeredEarly || answer.outcome !== "ok", "the `hold` capability let a read go before its release");
  if (context.settings.hooks.holdUnseen) context.steps.trust(context.settings.hooks.holdUnseen);
  assume(answer.sentAt === answer.firstSentAt, "the held read had to be sent again");
  if (!answeredEarly) answer.operation.pass = { begunBy, outlasted };
  return { answer, seen };
}

/** Does something at a moment when a read's pass is provably under way. Under a watch, `binary` gives way to a large one. */
export function midPass<Seen = undefined>(
  context: CaseContext,
  binary: Binary,
  planner: Planner<Seen>,
  held = context.canHold,
): Promise<Caught<Seen>> {
  context.steps.reach("pass caught by", held ? "hold" : "watching the process");
  return held ? byHolding(context, binary, planner) : byWatching(context, planner);
}
