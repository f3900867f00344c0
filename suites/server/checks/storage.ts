import fc from "fast-check";
import { allOf } from "../../../fixtures/generators/all-of.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { Lacking } from "../../engine/check.ts";
import { now } from "../../targets/clock.ts";
import type { Fault } from "../../targets/environment/fault.ts";
import { descriptorLimit, fileSizeLimit } from "../../targets/environment/limits.ts";
import { filesWrittenSince, sizeOf } from "../../targets/environment/state-files.ts";
import { failing } from "../../targets/environment/system-calls.ts";
import type { CaseContext } from "../case/context.ts";
import { DAMAGED } from "../case/expect.ts";
import { property } from "../check.ts";
import { ACTS, type ActName, expectSceneWhole, type Scene, SEVERAL_BLOCKS } from "./support/acts.ts";
import { type RunningAct, StorageFailure } from "./support/storage-failure.ts";

/** A file's time comes from a clock that lags by a tick. */
const TICK_MS = 10;
/** What a server may add to its records while it retains one artifact. */
const ROOM_FOR_RECORDS = 100_000;

const CALLS: ActName[] = ["open", "close", "read", "peek"];
const SET_UP: ActName[] = [
  "artifact",
  "equal artifact",
  "token",
  "withdrawal",
  "policy change",
  "withdrawal that is given up",
  "policy change that is given up",
];
const REVOKED: ActName[] = ["read after a close", "read after a withdrawal", "read after a policy change"];
const times = (count: number, act: ActName): ActName[] => Array(count).fill(act);
/** The write of a lease is one of many in its call, so it takes many calls for a failure to fall on it alone. */
const MANY_CALLS: ActName[] = [...times(9, "close"), ...times(5, "open"), "read", "read", "peek", "token", "page"];

function limitAt(scene: Scene, bytes: number): Fault {
  scene.limitBytes = bytes;
  return fileSizeLimit(bytes);
}

/** `point` is generated, and says where the fault strikes. `records` are the files that calls write to, largest first. */
const FAULTS = {
  "no writes": (scene) => limitAt(scene, 0),
  "a short write of a record": (scene, point, records) =>
    limitAt(scene, sizeOf(records[point % records.length] ?? "") + point),
  "a short write of an artifact": (scene, point, [largest = ""]) =>
    limitAt(scene, sizeOf(largest) + ROOM_FOR_RECORDS + point),
  "few descriptors": (_scene, spare) => descriptorLimit(spare),
  // Without a path, writes to sockets would fail too.
  "failing writes": ({ context }, every, records) =>
    failing("writes", { first: every, every }, [context.target.stateDirectory, ...records]),
  "failing syncs": (_scene, every) => failing("syncs and renames", { first: every, every }),
  "failing reads": ({ context, paths }, every, records) =>
    failing("reads", { first: Math.min(every, 2), every }, [context.target.stateDirectory, ...paths, ...records]),
} satisfies Record<string, (scene: Scene, point: number, records: string[]) => Fault>;
type FaultName = keyof typeof FAULTS;

interface Episode {
  fault: FaultName;
  point: number;
  acts: ActName[];
  atOnce: boolean;
}

const episode = (fault: FaultName, [min, max]: [number, number], acts: ActName[]): fc.Arbitrary<Episode> =>
  fc.record({
    fault: fc.constant(fault),
    point: fc.noShrink(fc.noBias(fc.integer({ min, max }))),
    acts: fc.noShrink(fc.shuffledSubarray(acts, { minLength: acts.length })).chain((order) =>
      // It shrinks to no act before it shrinks by halves.
      fc.tuple(fc.noBias(allOf([true, false])), allOf(order)).map(([kept, some]) => (kept.includes(false) ? some : [])),
    ),
    atOnce: fc.noBias(fc.nat(3)).map((number) => number === 3),
  });

async function sceneOf(context: CaseContext, fragile: boolean): Promise<Scene> {
  const since = Date.now() - TICK_MS;
  const leased = await context.leased(SEVERAL_BLOCKS);
  const { file } = leased.artifact;
  // Where the target gives no path, the bytes are in one of the files that it has just written.
  const paths = !fragile ? [] : file ? [file.path] : filesWrittenSince(context.target.stateDirectory, since);
  return { ...leased, context, paths, damage: fragile ? DAMAGED : [], limitBytes: 0 };
}

/** An act that the target's driver does not offer is left out. */
async function prepared(scene: Scene, name: ActName): Promise<RunningAct[]> {
  const act: RunningAct = ACTS[name](scene);
  return act.next().then(
    ({ done }) => (done ? [] : [act]),
    (error) => (error instanceof Lacking ? [] : Promise.reject(error)),
  );
}

async function recordsOf({ context, owner, artifact }: Scene): Promise<string[]> {
  await context.sleep(TICK_MS);
  const since = Date.now() - TICK_MS;
  await (await (await owner.colleague()).open(artifact)).mustClose();
  return filesWrittenSince(context.target.stateDirectory, since);
}

/** All episodes share one process and one restart. `needed` are the faults without which the check has not done its job. */
const survives =
  (needed: FaultName[]) =>
  async (context: CaseContext, given: { episodes: Episode[]; killed: boolean }): Promise<void> => {
    const episodes = given.episodes.filter(({ acts }) => acts.length > 0);
    const sturdy = await sceneOf(context, false);
    const fragile = episodes.some(({ fault }) => fault === "failing reads") ? await sceneOf(context, true) : sturdy;
    const staged = await Promise.all(
      episodes.map(async (it) => {
        const scene = it.fault === "failing reads" ? fragile : sturdy;
        return { ...it, scene, running: (await Promise.all(it.acts.map((name) => prepared(scene, name)))).flat() };
      }),
    );
    const records = await recordsOf(sturdy);
    const failure = new StorageFailure(context);
    const struck = new Set<FaultName>();
    try {
      for (const { fault, point, atOnce, scene, running } of staged) {
        const groups = atOnce ? [running] : running.map((act) => [act]);
        const sentAt = now();
        if (await failure.during(FAULTS[fault](scene, point, records), groups)) struck.add(fault);
        // Only a failed read may be taken for damage.
        if (scene !== sturdy) context.history.note({ kind: "storage fault", sentAt, endedAt: now() });
        await failure.goOn(sturdy);
      }
    } finally {
      await failure.restart(given.killed && context.settings.profiles.includes("crash") ? "crash" : "restart");
    }
    const checks = [...[...new Set([sturdy, fragile])].map(expectSceneWhole), ...failure.tried.map((it) => it.next())];
    await Promise.all(checks.map((check) => context.apart(check)));
    for (const fault of struck) context.steps.reach("storage failure", fault);
    const missed = needed.filter((fault) => !struck.has(fault));
    if (missed.length > 0) throw new Lacking(`the target was not seen to meet this fault: ${missed.join(", ")}`);
  };

const KEPT: RequirementId[] = [
  "durable.artifacts",
  "durable.leases",
  "durable.revocations",
  "ledger.every-call",
  "ledger.outcome",
];

// What they find of a must fails it, but no must rests on them, since they need means that a machine may lack.
export const STORAGE_CHECKS = [
  property({
    id: "limits-on-files",
    covers: ["storage.unavailable"],
    alsoTests: KEPT,
    tries: "writes that fail or fall short, and a low descriptor limit",
    requires: ["prlimit"],
    cost: ["much work", "process"],
    given: fc.record({
      episodes: fc.tuple(
        episode("no writes", [0, 0], [...CALLS, ...SET_UP, ...REVOKED, "page"]),
        episode("a short write of an artifact", [0, 70_000], ["artifact just over the limit"]),
        episode("few descriptors", [0, 0], [...CALLS, "artifact", "read of damaged bytes"]),
        episode("a short write of a record", [200, 40_000], CALLS),
        episode("a short write of a record", [1, 60], CALLS),
      ),
      killed: fc.boolean(),
    }),
    cases: 1,
    run: survives(["no writes", "few descriptors"]),
  }),

  property({
    id: "failing-system-calls",
    covers: ["storage.unavailable"],
    alsoTests: [...KEPT, "integrity.outside-range", "read.bytes"],
    tries: "single writes, syncs and reads that fail",
    requires: ["strace"],
    cost: ["much work", "process"],
    given: fc.record({
      episodes: fc.tuple(
        episode("failing writes", [3, 8], CALLS),
        episode("failing writes", [9, 18], MANY_CALLS),
        episode("failing writes", [19, 30], MANY_CALLS),
        episode("failing writes", [31, 45], MANY_CALLS),
        episode("failing syncs", [1, 4], [...CALLS, "artifact"]),
        episode("failing reads", [2, 3], ["read", "peek", "read of damaged bytes", "read of damaged bytes", "page"]),
        episode("failing reads", [5, 9], [...times(6, "read"), "page", "page"]),
      ),
      killed: fc.boolean(),
    }),
    cases: 1,
    run: survives(["failing writes", "failing reads"]),
  }),
];
