import { setImmediate as nextTurn } from "node:timers/promises";
import { MIB, unique } from "../../../fixtures/generators/binary.ts";
import { Lacking } from "../../engine/check.ts";
import { now, poll, sleepUntil } from "../../targets/clock.ts";
import type { ProcessTree } from "../../targets/process-tree.ts";
import type { Answer } from "../history/answer.ts";
import type { Call } from "../history/operations.ts";
import type { CaseContext } from "./context.ts";
import { assume, expectServed } from "./expect.ts";
import { begin, type Caught, type Plan, type Planner, remedyFor } from "./pass-plan.ts";
import type { CaseScope } from "./scope.ts";

const LAUNCH = "that takes a launched Linux target that is idle between calls";
const TRIES_FOR_EACH_SIZE = 8;
const LARGEST_WATCHED_BYTES = 128 * MIB;
/** Long enough for a request to reach the paused target's socket. */
const PAUSE_MS = 8;
const BURST_MS = 0.5;
/** How far into a pass the target is paused at the first try, and at most. */
const FIRST_SHARE = 1 / 16;
const LAST_SHARE = 3 / 4;

type Paused<Seen> = { seen: Seen } & NonNullable<Call["pass"]>;

/** The tree of a launched target, once it has stopped reading. */
export async function idleTree(context: CaseScope, remedy = LAUNCH): Promise<ProcessTree> {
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
): Promise<Paused<Seen> | undefined> {
  tree.signal("SIGSTOP");
  try {
    if (!inPass()) return undefined;
    const begunBy = now();
    const [acting, acted] = begin(context, Promise.resolve(plan.meanwhile?.()));
    await sleepUntil(Math.max(now() + PAUSE_MS, plan.until ?? 0), context.signal);
    for (const deadline = now() + context.timeouts.liveEventMs; !acted() && inPass() && now() < deadline; ) {
      tree.signal("SIGCONT");
      await context.sleep(BURST_MS);
      tree.signal("SIGSTOP");
      await context.sleep(PAUSE_MS);
    }
    // Twice, since one sum can miss a child that is just then being counted into its parent.
    const outlasted = now();
    const caught = acted() && inPass() && inPass();
    tree.signal("SIGCONT");
    const seen = (await acting) as Seen;
    return caught ? { seen, begunBy, outlasted } : undefined;
  } finally {
    tree.signal("SIGCONT");
  }
}

/** Where in a call's reading the target is paused: in which of its passes, and how far into that one. */
interface Aim {
  passesBefore: number;
  share: number;
}

interface Watched<Seen> {
  answer: Answer;
  /** None if the pass was over before the plan had taken effect. */
  paused?: Paused<Seen>;
  /** Bytes that the target had read when it was paused, and when it answered. */
  atPause: number;
  inAll: number;
}

/**
 * A pass reads the whole artifact, so it has not ended while the target has read fewer bytes than that since the
 * request was sent. Other reads only add to the count: they can make a try miss, but never make it hit.
 */
async function watchOnce<Seen>(
  context: CaseContext,
  size: number,
  plan: Plan<Seen>,
  aim?: Aim,
): Promise<Watched<Seen>> {
  const tree = await idleTree(context, remedyFor(context));
  const before = tree.reads().bytes;
  const read = (): number => tree.reads().bytes - before;
  const start = (aim?.passesBefore ?? 0) * size;
  const [reading, answered] = begin(context, plan.send());
  while (aim && !answered() && read() < start + aim.share * size) await nextTurn();
  const atPause = read();
  if (answered() && plan.until === undefined) expectServed(await reading);
  const paused = aim && !answered() ? await whilePaused(context, tree, plan, () => read() < start + size) : undefined;
  const answer = await reading;
  return { answer, paused: answer.sentAt === answer.firstSentAt ? paused : undefined, atPause, inAll: read() };
}

/**
 * The pass had begun if the target had read more than all else that such a call reads, such as its database. That much
 * is known from a call that ran to its end. Corrects the aim for the next try.
 */
function provesStart({ answer, atPause, inAll }: Watched<unknown>, usual: number, size: number, aim: Aim): boolean {
  // A peek's open may make a pass of its own, before that of its read.
  const passesBefore = answer.tool === "peek" ? Math.max(Math.floor(usual / size) - 1, 0) : 0;
  const start = passesBefore * size;
  // A pass that was broken off leaves the other reading of this very call unknown, so it takes a wider margin.
  const margin = inAll < start + size ? size / 2 : 0;
  // After damage, further reads may be making passes of their own.
  const isWhole = inAll >= start + size && !answer.artifact.everDamaged;
  const other = Math.max(usual % size, isWhole ? inAll % size : 0) + margin;
  if (passesBefore === aim.passesBefore && atPause > start + other) return true;
  Object.assign(aim, { passesBefore, share: Math.min(other / size + FIRST_SHARE, LAST_SHARE) });
  return false;
}

export async function byWatching<Seen>(context: CaseContext, planner: Planner<Seen>, sizes = 4): Promise<Caught<Seen>> {
  await idleTree(context, remedyFor(context));
  const first = await context.grant();
  const largest = Math.min(context.settings.maxArtifactBytes, LARGEST_WATCHED_BYTES);
  const aim: Aim = { passesBefore: 0, share: FIRST_SHARE };
  // A pass over a larger artifact leaves more time. Where the target allows none, the tries go on at the same size.
  for (const size of Array.from({ length: sizes }, (_, step) => Math.min(context.largeBytes * 2 ** step, largest))) {
    const artifact = await first.retain(unique(size));
    const newPlan = async (on = artifact): Promise<Plan<Seen>> =>
      planner({ owner: await first.colleague(), artifact: on }, false);
    for (let tries = 0; tries < TRIES_FOR_EACH_SIZE; tries++) {
      const watched = await watchOnce(context, size, await newPlan(), aim);
      const { answer, paused, inAll } = watched;
      if (answer.outcome === "ok" && inAll < size)
        throw new Lacking(`the target's passes do not show as read calls, as with mmap: ${remedyFor(context)}`);
      const ranToItsEnd = answer.outcome === "ok" && !artifact.isSpent;
      const undisturbed = async (): Promise<number> => {
        context.steps.add("the same call again, undisturbed, to see how much it reads");
        const sound = artifact.isSpent ? await first.retain(unique(size)) : artifact;
        return (await watchOnce(context, size, await newPlan(sound))).inAll;
      };
      const usual = ranToItsEnd || !paused ? inAll : await undisturbed();
      if (provesStart(watched, usual, size, aim) && paused) {
        answer.operation.pass = { begunBy: paused.begunBy, outlasted: paused.outlasted };
        return { answer, seen: paused.seen };
      }
      context.steps.add("the pass was not caught under way: try again");
      // What a try damaged or deleted is not used again.
      if (artifact.isSpent) break;
    }
  }
  throw new Lacking(
    `no other call was answered while a pass was under way: answer calls during a pass, allow larger artifacts, or ${remedyFor(context)}`,
  );
}
