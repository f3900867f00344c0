import fc from "fast-check";
import { allOf } from "../../../fixtures/generators/all-of.ts";
import { MIB, marked, unique } from "../../../fixtures/generators/binary.ts";
import { Late } from "../../engine/check.ts";
import { now, poll } from "../../targets/clock.ts";
import { times } from "../../targets/loops.ts";
import type { Artifact } from "../case/artifact.ts";
import type { Caller } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import {
  awaitCollection,
  canSee,
  expectErased,
  filesHolding,
  type Marked,
  stillHeld,
  UNSEEN,
} from "../case/erasure.ts";
import { assume } from "../case/expect.ts";
import { SetUpRefused } from "../case/retrying-transport.ts";
import { property } from "../check.ts";
import { awaitItsTime, expectReadable } from "./support/retention.ts";
import { BOTH, fixed, namesOf } from "./support/shapes.ts";

/** How long a server gets to put the start of an upload in a file. */
const WRITING_MS = 500;

const open = async (owner: Caller, artifact: Artifact, ttl?: number): Promise<ReturnType<Caller["lease"]>> => {
  const lease = owner.lease(artifact, ttl);
  await lease.open();
  await lease.read();
  if (owner.context.hasTransfer) await lease.transfer();
  return lease;
};

/** What befalls an artifact before it is deleted, or before its time is up. */
const USES = {
  nothing: async () => {},
  "a lease that is closed": async (owner, artifact) => (await open(owner, artifact)).close(),
  "a lease that runs out": (owner, artifact) => open(owner, artifact, 2),
  "a lease that is opened and closed twice": async (owner, artifact) => {
    const lease = await open(owner, artifact);
    for (const tool of ["open_read", "close_read", "close_read"] as const) await lease.call(tool);
  },
  "a peek": async (owner, artifact) => owner.context.hasPeek && owner.peek(artifact),
  "a transfer that is hung up on": async (owner, artifact) => {
    const lease = await open(owner, artifact);
    if (owner.context.hasTransfer) (await lease.beginTransfer()).body?.hangUp();
    await lease.close();
  },
  "an equal upload that is deleted": async (owner, artifact) => {
    const stranger = await owner.namesake();
    await stranger.delete(await stranger.retain(artifact.binary, { copyOf: artifact }));
  },
  "an equal upload whose time is up": async (owner, artifact) =>
    (await owner.namesake()).retain(artifact.binary, { copyOf: artifact, keepSeconds: 1 }),
} satisfies Record<string, (owner: Caller, artifact: Artifact) => Promise<unknown>>;

/** How one of two equal artifacts ends, and when the other is uploaded: before that, so long after, or slowly across it. */
interface Pair {
  timed: boolean;
  sameWorkspace: boolean;
  other: "first" | "before" | "across" | number;
}

const pair: fc.Arbitrary<Pair> = fc.record({
  timed: fc.boolean(),
  sameWorkspace: fc.boolean(),
  other: fc.oneof(fc.nat(8), fc.noBias(fc.nat(1_200))),
});
const PAIRS: Pair[] = BOTH.flatMap((timed) =>
  BOTH.flatMap((sameWorkspace) =>
    (["first", "before", "across", 0, 3, 100] as const).map((other) => ({ timed, sameWorkspace, other })),
  ),
);

/** Gives the way to check the other one. */
async function endOneOfTwo(context: CaseContext, { timed, sameWorkspace, other }: Pair): Promise<() => Promise<void>> {
  const owner = await context.grant();
  const keeper = sameWorkspace ? owner : await context.grant();
  const first = other === "first" ? await keeper.retain(unique(70_000)) : undefined;
  const ending = await owner.retain(unique(70_000), { copyOf: first, keepSeconds: timed ? 1 : undefined });
  const upload = (midway?: () => Promise<void>): Promise<Artifact> =>
    keeper.retain(ending.binary, { copyOf: ending, midway });
  const end = (): Promise<void> =>
    timed ? context.waitUntil(Number(ending.time?.earliestEnd), `the time of ${ending.name}`) : owner.delete(ending);
  let kept = first ?? (other === "before" ? await upload() : undefined);
  if (kept) await end();
  else if (other === "across")
    kept = await upload(() => end().then(() => awaitCollection(context))).catch(refusedUpload);
  else {
    const ended = end();
    if (timed) await ended;
    [kept] = await Promise.all([context.sleep(Number(other)).then(() => upload()), ended]);
  }
  if (timed) await awaitItsTime(context, ending);
  // Where equal contents have one id, the deletion may have been of both.
  return async () => (kept.id === ending.id && sameWorkspace && !timed ? undefined : expectReadable(keeper, kept));
}

/** Begins an upload, and does something once the server has had time to write its first part. */
async function retainAround(
  context: CaseContext,
  owner: Caller,
  meanwhile: (upload: Marked) => Promise<void>,
): Promise<Artifact> {
  const midway = async (bytes: Buffer): Promise<void> => {
    const upload: Marked = { name: "the upload", bytes };
    const isWritten = async (): Promise<boolean> => {
      // A file that has no place under the state directory shows while it is open.
      upload.paths = context.target.process?.tree.descriptors().filter((it) => it.startsWith("/"));
      [upload.paths] = await filesHolding(context, [upload]);
      return Boolean(upload.paths?.length);
    };
    await poll(isWritten, WRITING_MS * context.leeway, context.signal);
    await meanwhile(upload);
  };
  return owner.retain(marked(MIB), { midway });
}

/** A server that has taken an upload's file away finds that out at its end. */
function refusedUpload(error: Error): never {
  if (!(error instanceof SetUpRefused)) throw error;
  throw new Late({
    message: "an upload that was under way is refused",
    expected: "a 2xx status",
    actual: error.message,
  });
}

export const ERASURE_CHECKS = [
  property({
    id: "bytes-of-artifacts-that-ended",
    covers: ["retention.erased"],
    cost: ["time"],
    given: fc.record({ uses: allOf(namesOf(USES)), timed: fc.boolean() }),
    examples: BOTH.map((timed) => ({ uses: namesOf(USES), timed })),
    cases: 0,
    async run(context, { uses, timed }) {
      const owner = await context.grant();
      const sizeFor = (index: number): number => [100, 9_000, 300_000][index % 3] ?? 0;
      const sample = await owner.retain(marked(9_000));
      if (!(await canSee(context, sample))) context.steps.trust(UNSEEN);
      const used = uses.map(async (use, index) => {
        const artifact = await owner.retain(marked(sizeFor(index)), {
          keepSeconds: timed ? context.ttl(1) : undefined,
        });
        await USES[use](owner, artifact);
        if (timed) return artifact;
        if (index % 2 === 0) await open(owner, artifact);
        await owner.delete(artifact);
        return artifact;
      });
      const ended = await Promise.all(used);
      await owner.delete(sample);
      const due = await expectErased(context, [sample, ...ended], 4_000 * context.leeway);
      assume(due.length > ended.length / 2, "the history does not show when the artifacts' leases ended");
    },
  }),

  property({
    id: "equal-contents-of-which-one-ends",
    covers: ["retention.others"],
    cost: ["time"],
    given: fc.array(pair, { minLength: 1, maxLength: 12, size: "max" }),
    examples: [PAIRS],
    cases: 1,
    async run(context, pairs) {
      const checks = await Promise.all(pairs.map((it) => endOneOfTwo(context, it)));
      await awaitCollection(context);
      await Promise.all(checks.map((check) => check()));
    },
  }),

  property({
    id: "a-retain-beside-other-ends",
    covers: ["retention.others"],
    cost: ["time"],
    ...fixed,
    async run(context) {
      const { owner, artifact: other } = await context.retained(unique(100));
      const slow = await retainAround(context, owner, async () => {
        await owner.delete(other);
        await awaitCollection(context);
      }).catch(refusedUpload);
      await expectReadable(owner, slow);
    },
  }),

  property({
    id: "a-retain-that-is-killed",
    covers: ["retention.killed-retain"],
    requires: ["restart"],
    cost: ["much work", "process"],
    ...fixed,
    async run(context) {
      const { owner, artifact: sample } = await context.retained(marked(9_000));
      if (!context.target.stateDirectory || !(await canSee(context, sample))) context.steps.trust(UNSEEN);
      const uploads: Marked[] = [];
      let resume = (): void => {};
      const killed = new Promise<void>((resolve) => {
        resume = resolve;
      });
      context.defer(resume);
      const cutOff = times(2, () =>
        retainAround(context, owner, (upload) => {
          uploads.push(upload);
          return killed.then(() => Promise.reject(new Error("the target was killed")));
        }).catch(() => {}),
      );
      assume(
        await poll(() => uploads.length === cutOff.length, context.timeouts.promptlyMs, context.signal),
        "an upload did not begin",
      );
      context.steps.add("send all but the last bytes of two uploads");
      await context.restart("crash");
      const actual = await stillHeld(context, uploads, now());
      if (actual)
        throw new Late({ message: "what a killed retain wrote is still there", expected: "in no file", actual });
      await expectReadable(owner, sample, "retention.others");
    },
  }),

  property({
    id: "a-retain-beside-a-replica",
    covers: ["retention.spared"],
    requires: ["replicas"],
    cost: ["much work", "process"],
    ...fixed,
    async run(context) {
      const { owner, artifact: other } = await context.retained(marked(100));
      const slow = await retainAround(context, owner, async () => {
        await owner.through(await context.replica()).delete(other);
        await awaitCollection(context);
      }).catch(refusedUpload);
      await expectReadable(owner, slow);
    },
  }),
];
