import { setTimeout as delay } from "node:timers/promises";
import { MIB } from "../../../fixtures/generators/binary.ts";
import { counted, number } from "../../../reports/text.ts";
import { HUNG_MS, PROMPTLY_MS } from "../../../spec/limits.ts";
import { now, poll } from "../../targets/clock.ts";
import { times } from "../../targets/loops.ts";
import type { Target } from "../../targets/target.ts";
import { TargetFault } from "../bench/sample.ts";
import type { Cluster } from "./cluster.ts";
import { Contents, type Search } from "./contents.ts";
import { Keeper } from "./keeper.ts";
import { Lives } from "./lives.ts";

const WORKSPACES = 3;
/** Each workspace has a caller for each of these. Those that wait for a time are mostly idle, so there are more. */
const CALLERS = ["keep", "keep", "delete", "delete", ...times(6, () => "expire" as const)] as const;
const SECONDS_PER_KILL = 5;
/** More than one part of an upload to S3. */
const UNFINISHED_BYTES = 6 * MIB;
/** An upload that a kill cut off may have been recorded with the longest time that is given. */
const LONGEST_TIME_MS = 3_000;

/** Retains, reads, transfers, deletes and expires while the processes are killed in turn, and then searches the storage. */
export async function retention(cluster: Cluster, search: Search, seconds: number): Promise<string[]> {
  const recent: Contents[] = [];
  const all = await Promise.all(times(WORKSPACES, async () => new Lives(await Keeper.create(cluster), recent)));
  const sum = (name: keyof Lives["counts"]): number => all.reduce((total, { counts }) => total + counts[name], 0);
  const kills = Math.max(Math.floor(seconds / SECONDS_PER_KILL) - 1, 2);
  let isKilling = true;
  let lastKillAt = 0;

  /** Each kill must meet work that succeeds, or it would prove nothing. */
  async function work(): Promise<void> {
    const before = sum("deleted");
    await delay((seconds * 1000) / (kills + 1));
    if (!(await poll(() => sum("deleted") > before, HUNG_MS))) throw new TargetFault("The processes did not recover.");
  }
  async function killInTurn(): Promise<void> {
    for (let kill = 0; kill < kills; kill++) {
      const target = cluster.targets[kill % cluster.targets.length] as Target;
      const unfinished = all[0]?.keeper.retainUnfinished(target, new Contents(UNFINISHED_BYTES)).catch(() => {});
      await work();
      await Promise.all([cluster.kill(target), unfinished]);
      lastKillAt = now();
    }
    await work();
    await poll(() => sum("outlived") > 0, HUNG_MS);
    isKilling = false;
  }
  const calling = all.flatMap((lives) =>
    CALLERS.map(async (life) => {
      while (isKilling) await lives[life]();
    }),
  );
  await Promise.all([killInTurn(), ...calling]);
  if (sum("outlived") === 0) throw new TargetFault("No lease outlived its artifact's time, so too little was proved.");

  const kept = new Set(all.flatMap((lives) => lives.kept.map(({ contents }) => contents.mark)));
  const inDoubt = new Set(all.flatMap(({ keeper }) => [...keeper.inDoubt]));
  await checkStorage(search, kept, inDoubt, Math.max(now(), lastKillAt + LONGEST_TIME_MS) + PROMPTLY_MS);
  for (const lives of all) for (const output of lives.kept) await lives.readWhole(output);
  const stillKept = all.reduce((total, lives) => total + lives.kept.length, 0);
  return [
    `${counted(sum("retained"), "output")} were retained across ${counted(kills, "kill")}: ${number(sum("deleted"))} were deleted under their readers, and ${number(sum("expired"))} expired, ${number(sum("outlived"))} of them under a live lease`,
    `the ${number(stillKept)} that were to be kept are whole, and no other bytes are left, not counting ${counted(inDoubt.size, "upload")} whose answer a kill took`,
  ];
}

/** A search that began after the deadline must find all that was to be kept, and nothing else. */
async function checkStorage(search: Search, kept: Set<string>, inDoubt: Set<string>, deadline: number): Promise<void> {
  for (let isLast = false; ; await delay(PROMPTLY_MS / 10)) {
    isLast = now() > deadline;
    const found = await search();
    const lost = [...kept].filter((mark) => !found.has(mark));
    if (lost.length > 0)
      throw new TargetFault(`The storage lacks ${counted(lost.length, "output")} that should be kept.`);
    const left = [...found].filter(([mark]) => !kept.has(mark) && !inDoubt.has(mark));
    if (left.length === 0) return;
    if (isLast) throw new TargetFault(`Bytes are left of ${counted(left.length, "output")}, as in ${left[0]?.[1]}.`);
  }
}
