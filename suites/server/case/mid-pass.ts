import { setImmediate as nextTurn } from "node:timers/promises";
import { type Binary, MIB, SALT_BYTES, unique } from "../../../fixtures/generators/binary.ts";
import { Lacking } from "../../engine/check.ts";
import { now, poll, sleepUntil } from "../../targets/clock.ts";
import type { ProcessTree } from "../../targets/process-tree.ts";
import type { Answer } from "../history/recorder.ts";
import type { Artifact } from "./artifact.ts";
import type { CaseContext, Owned } from "./context.ts";
import { assume, expectServed } from "./expect.ts";

const ADD_HOLD = "add the `hold` capability";
const LAUNCH = "that takes a launched Linux target that is idle between calls";
const TRIES_FOR_EACH_SIZE = 8;
const LARGEST_WATCHED_BYTES = 128 * MIB;
/** Long enough for a request to reach the paused target's socket. */
const PAUSE_MS = 8;
const BURST_MS = 0.5;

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

/** Keeps the artifact's passes waiting until the returned function is called, or the case ends. */
export async function hold(
  context: CaseContext,
  { id, name }: Artifact,
): Promise<{ waiting(): Promise<number>; release(): Promise<void> }> {
  const holds = context.target.driver.hold;
  if (!holds) throw new Lacking(ADD_HOLD);
  let released = false;
  await context.transport.control("holding a pass", () => holds.begin(id));
  // Not through the line, which sends nothing more once the run is stopped.
  context.defer(() => released || void holds.end(id).catch(() => {}));
  context.steps.add(`hold the passes over ${name}`);
  return {
    waiting: () => context.transport.control("counting held passes", () => holds.count(id)),
    async release() {
      await context.transport.control("releasing a hold", () => holds.end(id));
      released = true;
    },
  };
}

/** Work that is awaited later, and of which it can be asked meanwhile whether it is over. */
function begin<Value>(context: CaseContext, work: Promise<Value>): [work: Promise<Value>, isOver: () => boolean] {
  let over = false;
  const noted = work.finally(() => {
    over = true;
  });
  return [context.background(noted), () => over];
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

  const seen = (await plan.meanwhile?.()) as Seen;
  if (plan.until) await sleepUntil(plan.until, context.signal);
  await release();
  const answer = await reading;
  assume(answer.sentAt === answer.firstSentAt, "the held read had to be sent again");
  return { answer, seen };
}

/** The tree of a launched target, once it has stopped reading. */
export async function idleTree(context: CaseContext, remedy = LAUNCH): Promise<ProcessTree> {
  const tree = context.target.process?.tree;
  if (!tree?.visible) throw new Lacking(`the harness cannot watch this target's process: ${remedy}`);
  const quiet = async (): Promise<boolean> => {
    const before = tree.reads().bytes;
    await context.sleep(5);
    return tree.reads().bytes - before < 4_096;
  };
  assume(await poll(quiet, context.timeouts.promptlyMs, context.signal), `the target never stops reading: ${remedy}`);
  return tree;
}

/**
 * Carries the plan out with the target stopped but for short bursts. The other call's waits go by in the pauses, and
 * the pass does not. Gives nothing if the pass was over before the plan had taken effect.
 */
async function whilePaused<Seen>(
  context: CaseContext,
  tree: ProcessTree,
  plan: Plan<Seen>,
  inPass: () => boolean,
): Promise<{ seen: Seen } | undefined> {
  tree.signal("SIGSTOP");
  try {
    if (!inPass()) return undefined;
    const [acting, acted] = begin(context, Promise.resolve(plan.meanwhile?.()));
    await sleepUntil(Math.max(now() + PAUSE_MS, plan.until ?? 0), context.signal);
    for (const deadline = now() + context.timeouts.liveEventMs; !acted() && inPass() && now() < deadline; ) {
      tree.signal("SIGCONT");
      await context.sleep(BURST_MS);
      tree.signal("SIGSTOP");
      await context.sleep(PAUSE_MS);
    }
    // Twice, since one sum can miss a child that is just then being counted into its parent.
    const caught = acted() && inPass() && inPass();
    tree.signal("SIGCONT");
    const seen = (await acting) as Seen;
    return caught ? { seen } : undefined;
  } finally {
    tree.signal("SIGCONT");
  }
}

/**
 * A pass reads the whole artifact, so it has not ended while the target has read fewer bytes than that since the
 * request was sent. Other reads only add to the count: they can make a try miss, but never make it hit.
 */
async function watchOnce<Seen>(
  context: CaseContext,
  size: number,
  plan: Plan<Seen>,
): Promise<Caught<Seen> | "missed" | "unseen"> {
  const tree = await idleTree(context, ADD_HOLD);
  const before = tree.reads().bytes;
  const read = (): number => tree.reads().bytes - before;
  const begun = Math.min(size / 8, MIB / 4);
  const [reading, answered] = begin(context, plan.send());
  while (!answered() && read() < begun) await nextTurn();
  if (answered() && plan.until === undefined) expectServed(await reading);

  const paused = answered() ? undefined : await whilePaused(context, tree, plan, () => read() < size);
  const answer = await reading;
  // A success counts only if the rest of its pass was seen too. A refused read may have been broken off.
  if (answer.outcome === "ok" && read() < size) return "unseen";
  return paused && answer.sentAt === answer.firstSentAt ? { answer, seen: paused.seen } : "missed";
}

export async function byWatching<Seen>(context: CaseContext, planner: Planner<Seen>, sizes = 4): Promise<Caught<Seen>> {
  await idleTree(context, ADD_HOLD);
  const first = await context.grant();
  const largest = Math.min(context.settings.maxArtifactBytes, LARGEST_WATCHED_BYTES);
  // A pass over a larger artifact leaves more time. Where the target allows none, the tries go on at the same size.
  for (const size of Array.from({ length: sizes }, (_, step) => Math.min(context.largeBytes * 2 ** step, largest))) {
    const artifact = await first.retain(unique(size));
    for (let tries = 0; tries < TRIES_FOR_EACH_SIZE; tries++) {
      const caught = await watchOnce(context, size, await planner({ owner: await first.colleague(), artifact }, false));
      if (caught === "unseen")
        throw new Lacking(`the target's passes do not show as read calls, as with mmap: ${ADD_HOLD}`);
      if (caught !== "missed") return caught;
      context.steps.add("the pass ended too soon: try again");
      // What a try damaged is not used again: the target may go on refusing it.
      if (artifact.everDamaged) break;
    }
  }
  throw new Lacking(
    `no other call was answered while a pass was under way: answer calls during a pass, allow larger artifacts, or ${ADD_HOLD}`,
  );
}

/** Does something at a moment when a read's pass is provably under way. Under a watch, `binary` gives way to a large one. */
export function midPass<Seen = undefined>(
  context: CaseContext,
  binary: Binary,
  planner: Planner<Seen>,
): Promise<Caught<Seen>> {
  const held = context.target.driver.hold !== undefined;
  context.steps.reach("pass caught by", held ? "hold" : "watching the process");
  return held ? byHolding(context, binary, planner) : byWatching(context, planner);
}
