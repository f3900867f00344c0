import { setTimeout as delay } from "node:timers/promises";
import { MIB } from "../../../fixtures/generators/binary.ts";
import { counted, number } from "../../../reports/text.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Launched } from "../../targets/launch.ts";
import { times } from "../../targets/loops.ts";
import type { Target } from "../../targets/target.ts";
import { SMALL_BYTES } from "../bench/measures.ts";
import { Sample, TargetFault } from "../bench/sample.ts";
import { Follower } from "./follower.ts";
import { footprintOf, judgeDescriptors, judgeMemory, type Lifespan } from "./footprint.ts";
import { Tenant } from "./tenant.ts";
import { Victim } from "./victim.ts";

export interface Load {
  seconds: number;
  callers: number;
  streams: number;
}

const SECONDS_PER_KILL = 30;
const LEAST_KILLS = 4;
const CALLERS_PER_WORKSPACE = 20;
const STREAMS_PER_STALLING = 5;
/** A process that lives for less than this is still sizing its heap when it is first looked at. */
const WARM_AFTER_SECONDS = 20;
const MAX_GROWTH = { warm: 1.25, warming: 1.6 };
const SIZES = [SMALL_BYTES, 20_000, MIB, 70_000];
const MUST_BE_TESTED: RequirementId[] = ["read.result", "close.ends-lease", "peek.result", "crash.state"];

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

async function killRepeatedly(victim: Victim, kills: number, lifeMs: number, signal: AbortSignal): Promise<Lifespan[]> {
  const lives: Lifespan[] = [];
  while (lives.length < kills) {
    const { tree } = victim.target.process as Launched;
    await delay(lifeMs / 2, undefined, { signal });
    const middle = footprintOf(tree);
    await delay(lifeMs / 2, undefined, { signal });
    lives.push({ middle, end: footprintOf(tree) });
    await victim.kill();
  }
  return lives;
}

/** Callers and streams at work while the target is killed again and again. */
export async function steady(target: Target, { seconds, callers, streams }: Load): Promise<string[]> {
  const kills = Math.max(Math.round(seconds / SECONDS_PER_KILL), LEAST_KILLS);
  const lifeMs = (seconds * 1000) / kills;
  const victim = new Victim(target);
  const tenants = await Promise.all(
    times(
      Math.ceil(callers / CALLERS_PER_WORKSPACE),
      async (index) => new Tenant(victim, await Sample.retain(target, SIZES[index % SIZES.length] ?? 1)),
    ),
  );
  const tenantOf = (index: number): Tenant => tenants[index % tenants.length] as Tenant;
  const followers = times(streams, (index) => {
    // Some stalls end before the next kill, and some after it.
    const stallMs = index % STREAMS_PER_STALLING === 0 ? lifeMs * (0.5 + index / streams) : 0;
    const follower = new Follower(tenantOf(index).sample.token, stallMs);
    tenantOf(index).followers.push(follower);
    return follower;
  });

  const over = new AbortController();
  const following = Promise.all(followers.map((follower) => follower.run(victim)));
  const calling = Promise.all(
    times(callers, async (index) => {
      while (!over.signal.aborted) await tenantOf(index).visit();
    }),
  );
  const killing = killRepeatedly(victim, kills, lifeMs, over.signal).finally(() => over.abort());

  async function conclude(): Promise<string[]> {
    const [lives] = await Promise.all([killing, calling]);
    for (const follower of followers) follower.catchUp();
    const events = await Promise.all(tenants.map((tenant) => tenant.audit()));
    const calls = sum(tenants.map(({ answered }) => answered.size));
    const resumed = sum(followers.map(({ subscriptions }) => subscriptions - 1));
    if (resumed === 0) throw new TargetFault("No stream was resumed, so the run proves nothing of that.");
    const untested = MUST_BE_TESTED.find((it) => !tenants.some(({ tested }) => tested.has(it)));
    if (untested) throw new TargetFault(`No call put ${untested} to the test, so the run proves nothing of that.`);
    return [
      `${counted(callers, "caller")} had ${counted(calls, "call")} answered across ${counted(kills, "kill")}: each is lawful, and is in the ledger`,
      `${counted(streams, "stream")}, resumed ${number(resumed)} times in all, equal the ledger's ${counted(sum(events), "event")}`,
      judgeMemory(lives, seconds / kills < WARM_AFTER_SECONDS ? MAX_GROWTH.warming : MAX_GROWTH.warm),
      judgeDescriptors(lives, callers + streams),
    ];
  }

  try {
    // Followers end only by failing.
    return await Promise.race([conclude(), following.then(() => [])]);
  } finally {
    over.abort();
    for (const follower of followers) follower.stop();
    await Promise.allSettled([killing]);
  }
}
