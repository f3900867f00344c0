import fc from "fast-check";
import { MIB, unique } from "../../../fixtures/generators/binary.ts";
import type { Damage } from "../../../fixtures/generators/damage.ts";
import { endOf } from "../../../spec/judges/history.ts";
import type { RequestFields } from "../../../spec/judges/http/exchange.ts";
import type { ErrorCode } from "../../../spec/protocol.ts";
import { Lacking } from "../../engine/check.ts";
import { now, sleepUntil } from "../../targets/clock.ts";
import type { Lease } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { assume, DAMAGED, expectThat } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { property } from "../check.ts";
import type { TransferAnswer } from "../history/transfer.ts";
import { type Ending, end, endingsFor } from "./support/revocation.ts";
import { fixed, only } from "./support/shapes.ts";
import { bodyOf, endedRunOf, expectWhole, mostOnItsWay } from "./support/transfers.ts";

/** The first is well past what a loopback connection holds. The second is for one that the harness cannot see into. */
const SIZES = [16 * MIB + 4_321, 64 * MIB];
/** Most of the way to what a server has to wait for. */
const STALL_MS = 3_000;

/** Where a transfer begins, and how much of it is read before its reader stalls. */
interface Point {
  from: number;
  after: number;
}

const point: fc.Arbitrary<Point> = fc.record({
  from: fc.oneof(fc.constant(0), fc.noBias(fc.nat(MIB))),
  after: fc.oneof(fc.constant(0), fc.noBias(fc.nat(2 * MIB))),
});
const POINTS: Point[] = [
  { from: 0, after: 0 },
  { from: 70_001, after: MIB + 1 },
];

const rangeFrom = (from: number, to = ""): RequestFields => (from > 0 || to ? { Range: `bytes=${from}-${to}` } : {});
const sizesFor = ({ settings }: CaseContext): number[] => [
  ...new Set(SIZES.map((it) => Math.min(it, settings.maxArtifactBytes))),
];

async function expectFailedRun(context: CaseContext, answer: TransferAnswer, codes: ErrorCode[]): Promise<void> {
  if (!context.hasLedger) return;
  const allowed = [...codes, "interrupted"];
  const actual = endOf(await endedRunOf(context, answer));
  const message = `the run of a transfer that was broken off ${actual === "ok" ? "is completed" : "has another code"}`;
  expectThat(allowed.includes(String(actual)), message, allowed.join(" or "), actual, "transfer.outcome");
}

/** Tells whether the body was cut off. It need not be, if all of it could have been on its way. */
async function isCutOffBy(context: CaseContext, kind: Ending, lease: Lease, { from, after }: Point): Promise<boolean> {
  const begin = async (headers: RequestFields): Promise<TransferAnswer> => {
    const begun = await lease.beginTransfer(headers, { ifBroken: "transfer.revoked" });
    assume(begun.answeredAt < lease.earliestEnd, "a transfer took longer to begin than its ttl: try --time-scale");
    return begun;
  };
  const ranged = await begin(rangeFrom(from));
  // A server may send less than a range asks for.
  const answer = bodyOf(ranged).length < lease.artifact.size - from ? await begin({}) : ranged;
  const body = bodyOf(answer);
  await body.read(after);
  const codes = await end(lease, kind);
  context.steps.reach("revocation during a transfer", kind);
  const most = await mostOnItsWay(context, body);
  const ending = await body.read(most + 1);
  body.hangUp();
  const message = `a transfer goes on after ${kind === "expiry" ? "its lease's end" : `a ${kind}`}`;
  expectThat(
    body.received <= most,
    message,
    `at most ${most} bytes, which could be on their way`,
    "more",
    "transfer.revoked",
  );
  assume(!body.isExcused, "a reader stalled for so long that the target could cut it off");
  if (ending === "cut off") await expectFailedRun(context, answer, codes);
  return ending !== "whole";
}

async function expectCutOff(context: CaseContext, kinds: Ending[], at: Point): Promise<void> {
  let left = kinds;
  for (const size of sizesFor(context)) {
    const { owner, artifact } = await context.retained(unique(size));
    const uncut: Ending[] = [];
    for (const kind of left) {
      const lease = await (await owner.colleague()).open(artifact, kind === "expiry" ? context.ttl(1) : undefined);
      // A longer stall would let the server cut the reader off for that.
      if (kind === "expiry") await sleepUntil(lease.latestEnd - STALL_MS, context.signal);
      if (!(await isCutOffBy(context, kind, lease, at))) uncut.push(kind);
    }
    left = uncut;
    if (left.length === 0) return;
  }
  throw new Lacking(
    "the connection took a whole artifact while its reader stalled: allow larger ones, or test with no proxy between",
  );
}

/** `back` counts from the end of what is asked for, which is the part least likely to have been sent. */
interface Damaging {
  how: "flip" | "same CRC-32" | "new file" | "cut" | "grow" | "remove";
  back: number;
  /** How much of the artifact is left out at each end. */
  margin: number;
}

function damageOf({ how, back, margin }: Damaging, size: number): Damage {
  const at = Math.max(size - margin - 1 - (back % (size >> 1)), 0);
  if (how === "cut") return { kind: how, to: at };
  if (how === "grow") return { kind: how, by: 100 };
  if (how === "same CRC-32") return { kind: how, at: Math.max(at - 5, 0) };
  return how === "remove" ? { kind: how } : { kind: "flip", at, newFile: how === "new file" };
}

const askedFor = ({ margin }: Damaging, size: number): RequestFields =>
  margin > 0 ? rangeFrom(margin, String(size - margin - 1)) : {};

const damaging: fc.Arbitrary<Damaging> = fc.record({
  how: fc.constantFrom("flip", "same CRC-32", "new file", "cut", "grow", "remove"),
  back: fc.noBias(fc.nat(4 * MIB)),
  margin: fc.oneof(fc.constant(0), fc.nat(9_000)),
});
const DAMAGINGS: Damaging[] = [
  { how: "flip", back: 0, margin: 0 },
  { how: "flip", back: 0, margin: 777 },
  { how: "same CRC-32", back: 2 * MIB, margin: 0 },
  { how: "cut", back: 100, margin: 0 },
];

export const TRANSFER_RACE_CHECKS = [
  property({
    id: "revoked-during-a-transfer",
    covers: ["transfer.revoked"],
    alsoTests: ["transfer.outcome"],
    requires: ["large artifacts"],
    cost: ["much work"],
    given: point,
    examples: POINTS,
    cases: 0,
    run: (context, at) => expectCutOff(context, endingsFor(context), at),
  }),

  property({
    id: "expired-during-a-transfer",
    covers: ["transfer.revoked"],
    alsoTests: ["transfer.outcome"],
    requires: ["large artifacts"],
    cost: ["time"],
    given: point,
    cases: 1,
    run: (context, at) => expectCutOff(context, ["expiry"], at),
  }),

  property({
    id: "damaged-during-a-transfer",
    covers: ["transfer.right-bytes"],
    alsoTests: ["transfer.outcome"],
    cost: ["much work"],
    given: damaging,
    examples: DAMAGINGS,
    cases: 1,
    async run(context, given) {
      const { artifact, lease } = await context.leased(
        unique(Math.min(12 * MIB + 4_321, context.settings.maxArtifactBytes)),
      );
      const answer = await lease.beginTransfer(askedFor(given, artifact.size));
      const body = bodyOf(answer);
      await artifact.damage(damageOf(given, artifact.size));
      if ((await body.read()) === "cut off") await expectFailedRun(context, answer, DAMAGED);
    },
  }),

  property({
    id: "damaged-after-a-transfers-pass",
    covers: ["transfer.right-bytes"],
    supplementary: true,
    requires: ["hold"],
    given: fc.record({ damaging, size: fc.constantFrom(20_000, 200_000, MIB) }),
    examples: DAMAGINGS.map((damaging) => ({ damaging, size: 200_000 })),
    async run(context, { damaging, size }) {
      if (!context.settings.hooks.holdsTransfers) throw new Lacking("the `hold` does not hold a transfer's pass");
      await midPass(context, unique(size), async ({ owner, artifact }) => {
        const lease = await owner.open(artifact);
        return {
          send: () => lease.transfer(askedFor(damaging, size)),
          meanwhile: () => artifact.damage(damageOf(damaging, size)),
        };
      });
    },
  }),

  property({
    id: "hang-up-during-a-transfer",
    covers: ["transfer.outcome"],
    requires: ["ledger"],
    cost: ["much work"],
    ...fixed,
    async run(context) {
      const { lease } = await context.leased(unique(sizesFor(context)[0] ?? MIB));
      await expectWhole(await lease.transfer(), "transfer.bytes");
      for (const { after } of POINTS) {
        const answer = await lease.beginTransfer();
        const body = bodyOf(answer);
        await body.read(after);
        const most = await mostOnItsWay(context, body);
        body.hangUp();
        await (most < body.length ? expectFailedRun(context, answer, ["unavailable"]) : endedRunOf(context, answer));
      }
    },
  }),

  property({
    id: "a-transfer-outlasts-what-is-not-its-own",
    covers: ["transfer.stalled"],
    alsoTests: ["transfer.bytes"],
    cost: ["time"],
    ...only(STALL_MS),
    async run(context, stallMs) {
      const size = Math.min(10 * MIB, context.settings.maxArtifactBytes);
      const { owner, artifact, lease } = await context.leased(unique(size));
      const [colleague, stranger] = await Promise.all([owner.colleague(), owner.namesake()]);
      const [own, equal] = await Promise.all([
        owner.open(artifact),
        stranger.retain(artifact.binary, { copyOf: artifact }),
      ]);
      const namesake = await stranger.lease(equal, undefined, lease.id).mustOpen("scope.lease-ids");
      const [first, second] = await Promise.all([lease.beginTransfer(), lease.beginTransfer()]);
      const stalledAt = now();
      const others: Promise<unknown>[] = [
        own.close(),
        namesake.close(),
        lease.beginTransfer().then((it) => it.body?.hangUp()),
      ];
      if (context.target.driver.withdraw) others.push(colleague.withdraw());
      await Promise.all(others);
      if (context.target.driver.changePolicy) await stranger.changePolicy();
      if (context.hasRetention) await stranger.delete(equal);
      await expectWhole(first, "transfer.bytes");
      await context.waitUntil(stalledAt + stallMs, `the reader has stalled for ${stallMs / 1000} s`);
      await expectWhole(second);
    },
  }),
];
