import { unique } from "../../../../fixtures/generators/binary.ts";
import type { Outcome } from "../../../../spec/judges/history.ts";
import { MAX_BLOCK_BYTES, MAX_PAGE_LIMIT } from "../../../../spec/limits.ts";
import { ERROR_CODES, type ErrorCode } from "../../../../spec/protocol.ts";
import type { RequirementId } from "../../../../spec/requirements.ts";
import { Inconclusive, Lacking } from "../../../engine/check.ts";
import { DriverFault } from "../../../targets/driver.ts";
import type { Lease } from "../../case/caller.ts";
import type { CaseContext, Owned } from "../../case/context.ts";
import { DAMAGED, expectOutcome, expectRefusal, expectSame, expectSuccess, WrongAnswer } from "../../case/expect.ts";
import type { Answer, PageAnswer } from "../../history/answer.ts";
import { FACTS, type FactName } from "./facts.ts";
import { type Revocation, revoke } from "./revocation.ts";
import { expectSlice } from "./slices.ts";

/** What the acts of one episode work on. */
export interface Scene extends Owned {
  context: CaseContext;
  lease: Lease;
  /** The codes that its artifact may get, during the episode and after it. */
  damage: Outcome[];
  /** The files of the artifacts that it reads. */
  paths: string[];
  /** No file may be longer while the episode lasts. */
  limitBytes: number;
}

/**
 * A fact whose one call meets a storage failure. Its second `yield` tells whether that call was refused, although it
 * was lawful, or gives the way to repeat a refused one once the failure is over. What follows runs after a restart.
 */
export type Act = (scene: Scene) => AsyncGenerator<boolean | Retry | undefined, void>;
export type Retry = () => Promise<unknown>;

/** Its pass takes several reads. */
export const SEVERAL_BLOCKS = unique(2 * MAX_BLOCK_BYTES + 1_000);
const ACROSS_BLOCKS = { offset: MAX_BLOCK_BYTES - 100, length: 200 };
const ANY_REFUSAL: Outcome[] = [...ERROR_CODES, "garbage", "no answer"];

function wasRefused({ context, damage }: Scene, answer: Answer | PageAnswer): boolean {
  const inviting: Outcome[] = ["ok", "unavailable", "no answer", ...damage];
  context.goOnAfter("storage.unavailable", () => expectOutcome(answer, inviting));
  return answer.outcome !== "ok";
}

/** A driver may throw anything when a set-up call is refused. */
export const isRefusal = (error: unknown): boolean =>
  [Inconclusive, WrongAnswer, DriverFault].some((kind) => error instanceof kind) && !(error instanceof Lacking);

/** A set-up call that is refused throws, and so ends its fact. */
const fromFact = (name: FactName, requirement: RequirementId): Act =>
  async function* ({ context }) {
    for await (const _stage of FACTS[name](context, requirement)) yield false;
  };

/** A refused one is repeated or not. Either way, what is answered afterwards in its workspace has to last. */
const revocation = (kind: Revocation, repeats: boolean): Act =>
  async function* ({ context }) {
    const { owner, artifact, lease } = await context.leased({ size: 100 });
    const later = (await owner.colleague()).lease(artifact);
    yield;
    let codes: ErrorCode[] | undefined;
    const attempt = async (): Promise<void> => {
      codes = await revoke(lease, kind);
    };
    const goOn = async (): Promise<void> => {
      if (repeats) await attempt();
      later.opened = await later.open();
    };
    yield await attempt().then(
      () => false,
      (error) => (isRefusal(error) ? goOn : Promise.reject(error)),
    );
    if (codes) expectRefusal(await lease.read(), codes, "durable.revocations");
    // The model knows whether a call that was cut off can still have ended it.
    if (later.opened?.outcome === "ok") await later.read();
  };

/** A server that cannot read or write its records must not take that for permission. */
const readAfter = (kind: Revocation, requirement: RequirementId): Act =>
  async function* ({ context }) {
    const { lease } = await context.leased({ size: 100 });
    await revoke(lease, kind);
    yield;
    const read = await lease.read();
    context.goOnAfter(requirement, () => expectOutcome(read, ANY_REFUSAL));
  };

export const ACTS = {
  async *open(scene) {
    const lease = scene.owner.lease(scene.artifact);
    yield;
    let opened = await lease.open();
    yield wasRefused(scene, opened) &&
      (async () => {
        opened = await lease.open();
      });
    if (scene.damage.length > 0) return;
    if (opened.outcome === "ok") expectSlice(await lease.read(), "durable.leases");
    // An open that was refused has opened the lease or nothing, so it can be repeated either way.
    const { expires_at_epoch } = expectSuccess(await lease.open(), "open.retry");
    if (opened.outcome !== "ok") expectSlice(await lease.read(), "open.retry");
    else expectSame(expires_at_epoch, opened.data.expires_at_epoch, "the lease's end has moved", "durable.leases");
  },
  async *close(scene) {
    const lease = await scene.owner.open(scene.artifact);
    yield;
    let closed = await lease.close();
    yield wasRefused(scene, closed) &&
      (async () => {
        closed = await lease.close();
      });
    if (closed.outcome !== "ok") expectSuccess(await lease.close(), "close.idempotent");
    expectRefusal(await lease.read(), "scope_denied", "durable.revocations");
  },
  // The recorder judges the bytes of these three, and the ledger is reconciled with them at the end. What is asked for
  // has been asked for before, so that a server has something to fall back on, and the harness something to miss.
  async *read(scene) {
    await scene.lease.read(ACROSS_BLOCKS);
    yield;
    yield wasRefused(scene, await scene.lease.read(ACROSS_BLOCKS));
  },
  async *peek(scene) {
    yield;
    yield wasRefused(scene, await scene.lease.call(scene.context.offered("peek"), ACROSS_BLOCKS));
  },
  async *page(scene) {
    if (!scene.context.hasLedger) return;
    await scene.owner.page({ limit: MAX_PAGE_LIMIT });
    yield;
    yield wasRefused(scene, await scene.owner.page({ limit: MAX_PAGE_LIMIT }));
  },
  async *"read of damaged bytes"({ context, owner, paths }) {
    const artifact = await owner.retain(SEVERAL_BLOCKS);
    const lease = await owner.open(artifact);
    await lease.read();
    await artifact.damage({ kind: "flip", at: artifact.size - 1 });
    if (artifact.file) paths.push(artifact.file.path);
    yield;
    const read = await lease.read();
    context.goOnAfter("integrity.outside-range", () => expectOutcome(read, ANY_REFUSAL));
  },
  async *"artifact just over the limit"(scene) {
    yield;
    const size = Math.min(scene.limitBytes + 100, scene.context.largeBytes);
    const lease = scene.owner.lease(await scene.owner.retain(unique(size)));
    yield false;
    expectSuccess(await lease.open(), "durable.artifacts");
    expectSlice(await lease.read({ offset: size - 100, length: 100 }), "durable.artifacts");
  },
  "read after a close": readAfter("close", "close.ends-lease"),
  "read after a withdrawal": readAfter("withdrawal", "access.withdrawn"),
  "read after a policy change": readAfter("policy change", "access.policy"),
  artifact: fromFact("artifact", "durable.artifacts"),
  token: fromFact("token", "durable.artifacts"),
  async *"equal artifact"({ owner, artifact }) {
    yield;
    const lease = owner.lease(await owner.retain(artifact.binary, { copyOf: artifact }));
    yield false;
    expectSuccess(await lease.open(), "durable.artifacts");
  },
  withdrawal: revocation("withdrawal", true),
  "policy change": revocation("policy change", true),
  "withdrawal that is given up": revocation("withdrawal", false),
  "policy change that is given up": revocation("policy change", false),
} satisfies Record<string, Act>;

export type ActName = keyof typeof ACTS;

/** What was there before the failure. */
export async function expectSceneWhole({ lease, damage }: Scene): Promise<void> {
  const read = await lease.read(ACROSS_BLOCKS);
  const lostBytes = DAMAGED.some((code) => code === read.outcome);
  expectOutcome(read, ["ok", ...damage], lostBytes ? "durable.artifacts" : "durable.leases");
}
