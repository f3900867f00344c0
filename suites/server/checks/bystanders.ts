import { MIB } from "../../../fixtures/generators/binary.ts";
import { at } from "../../../fixtures/generators/ranges.ts";
import type { Tool } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { times } from "../../targets/loops.ts";
import type { Lease } from "../case/caller.ts";
import { expectRefusal, expectSuccess } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { property } from "../check.ts";
import { every, fixed, namesOf, only, SMALL, wrongPin } from "./support/shapes.ts";
import { expectSlice } from "./support/slices.ts";

const SUCCESS_OF = {
  open_read: "open.result",
  read_range: "read.result",
  close_read: "close.result",
} satisfies Partial<Record<Tool, RequirementId>>;

/** What leaves a lease as it was, by the requirement that says so. */
const HARMLESS = {
  "close.refused": (lease) => lease.close(wrongPin(lease.artifact)),
  "open.retry": (lease) => lease.open(),
  "open.reuse": (lease) => lease.with({ ttlSeconds: 100 }).open(),
  "scope.lease": async (lease) => lease.by(await lease.caller.colleague()).close(),
  "access.policy": async ({ caller }) => (await caller.namesake()).changePolicy(),
  "access.withdrawn": ({ caller }) =>
    Promise.all([caller.namesake(), caller.colleague()].map(async (other) => (await other).withdraw())),
} satisfies Partial<Record<RequirementId, (lease: Lease) => Promise<unknown>>>;

/** A lawful call must not suffer from the calls around it, which servers batch, merge and remember. */
export const BYSTANDER_CHECKS = [
  property({
    id: "lawful-calls-among-refused-ones",
    covers: ["open.result", "read.result", "close.result"],
    ...every({ tool: namesOf(SUCCESS_OF), refusedAt: [0, 1, 2] }),
    async run(context, { tool, refusedAt }) {
      const { owner, artifact } = await context.retained(SMALL);
      // These also leave a connection ready for each call, so that the calls arrive together.
      const opened = await Promise.all(times(3, () => owner.open(artifact)));
      const leases = tool === "open_read" ? times(3, () => owner.lease(artifact)) : opened;
      const calls = leases.map((lease, index) =>
        lease.call(tool, undefined, { change: index === refusedAt ? wrongPin(lease.artifact) : {} }),
      );
      for (const answer of (await Promise.all(calls)).toSpliced(refusedAt, 1)) expectSuccess(answer, SUCCESS_OF[tool]);
    },
  }),

  property({
    id: "equal-reads-at-once",
    covers: ["read.result"],
    ...only(SMALL.size, MIB),
    async run(context, size) {
      const { owner, artifact, lease } = await context.leased({ size });
      const leases = [lease, await owner.open(artifact), await (await owner.colleague()).open(artifact), lease];
      // The last two are cut short to the same bytes, and each result still repeats the length asked for.
      for (const ranges of [[at(0)], [at(size - 10, 20), at(size - 10, 30)]]) {
        const reads = leases.flatMap((it) => ranges.map((range) => it.read(range)));
        for (const read of await Promise.all(reads)) expectSlice(read);
      }
    },
  }),

  property({
    id: "calls-before-the-open",
    covers: ["read.result", "close.refused"],
    ...fixed,
    async run(context) {
      const { owner, artifact } = await context.retained(SMALL);
      for (const [tool, requirement] of [
        ["read_range", "read.result"],
        ["close_read", "close.refused"],
      ] as const) {
        const lease = owner.lease(artifact);
        expectRefusal(await lease.call(tool), "scope_denied", "scope.lease");
        await lease.mustOpen(requirement);
        expectSlice(await lease.read(), requirement);
      }
    },
  }),

  property({
    id: "harmless-calls-during-the-pass",
    covers: ["close.refused", "open.retry", "open.reuse", "scope.lease", "access.policy", "access.withdrawn"],
    supplementary: true,
    cost: ["mid-pass"],
    ...only(...namesOf(HARMLESS)),
    async run(context, requirement) {
      const { answer } = await midPass(context, SMALL, async ({ owner, artifact }) => {
        const lease = await owner.open(artifact);
        return { send: () => lease.read(), meanwhile: (): Promise<unknown> => HARMLESS[requirement](lease) };
      });
      expectSlice(answer, requirement);
    },
  }),
];
