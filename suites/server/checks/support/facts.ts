import { type Binary, MIB } from "../../../../fixtures/generators/binary.ts";
import { cursorOf, endOf, isLast } from "../../../../spec/judges/history.ts";
import { judgeSameEvents } from "../../../../spec/judges/parity.ts";
import type { RequirementId } from "../../../../spec/requirements.ts";
import { poll } from "../../../targets/clock.ts";
import type { Caller } from "../../case/caller.ts";
import type { CaseContext } from "../../case/context.ts";
import { expectNo, expectRefusal, expectSame, expectSuccess, expectThat } from "../../case/expect.ts";
import { hold } from "../../case/mid-pass.ts";
import { Stream } from "../../case/stream.ts";
import { expectGone } from "./retention.ts";
import { type Revocation, revoke } from "./revocation.ts";
import { namesOf } from "./shapes.ts";
import { expectSlice } from "./slices.ts";
import { type CallKind, makeCall, SIMPLE_CALL_KINDS } from "./traffic.ts";

/**
 * Something that a target answers, and must not forget. Up to its first `yield` it prepares. Up to its second it
 * makes the one call that establishes it, so that a crash can follow at once. After that it checks.
 */
export type Fact = (context: CaseContext, requirement: RequirementId) => AsyncGenerator<void, void>;

const BINARY = { size: 9_000 };

const revoked = (kind: Revocation): Fact =>
  async function* (context, requirement) {
    const { owner, artifact, lease } = await context.leased(BINARY);
    yield;
    const codes = await revoke(lease, kind);
    yield;
    expectRefusal(await lease.read(), codes, requirement);
    expectRefusal(await lease.open(), codes, requirement);
    if (kind === "withdrawal") return;
    // A revision that is counted from the start again must not bring an old lease back.
    if (kind === "policy change") await owner.changePolicy();
    expectRefusal(await lease.read(), codes, requirement);
    expectSuccess(await (await owner.lease(artifact).mustOpen(requirement)).read(), requirement);
  };

const retained = (binary: Binary): Fact =>
  async function* (context, requirement) {
    const owner = await context.grant();
    yield;
    const lease = owner.lease(await owner.retain(binary));
    yield;
    expectSuccess(await lease.open(), requirement);
    expectSlice(await lease.read(), requirement);
  };

const granted = (grant: (owner: Caller) => Promise<Caller>, afterWithdrawal = false): Fact =>
  async function* (context, requirement) {
    const { owner, artifact } = await context.retained(BINARY);
    if (afterWithdrawal) await owner.withdraw();
    yield;
    const caller = await grant(owner);
    yield;
    expectSuccess(await caller.lease(artifact).open(), requirement);
  };

const STATE_FACTS = {
  artifact: retained({ ...BINARY, unique: true, mediaType: "image/png" }),
  "empty artifact": retained({ size: 0 }),
  token: granted((owner) => owner.colleague()),
  "renewed token": granted((owner) => owner.renew(), true),
  async *lease(context, requirement) {
    const { owner, artifact } = await context.retained(BINARY);
    const colleague = await owner.colleague();
    // So that the lease is not of the revision that a forgetful server starts with.
    if (context.target.driver.changePolicy) await owner.changePolicy();
    yield;
    const lease = await owner.open(artifact);
    yield;
    expectRefusal(await lease.by(colleague).read(), "scope_denied", requirement);
    expectSlice(await lease.read(), requirement);
    const end = expectSuccess(await lease.open(), requirement).expires_at_epoch;
    expectSame(end, lease.opened?.data.expires_at_epoch, "the lease's end has moved", requirement);
    if (!context.target.driver.changePolicy) return;
    // A revision that is counted from the start again comes round to this lease's.
    await owner.changePolicy();
    expectRefusal(await lease.read(), "state_mismatch", "access.policy");
  },
  close: revoked("close"),
  withdrawal: revoked("withdrawal"),
  "policy change": revoked("policy change"),
  async *deletion(context) {
    const leased = context.hasRetention ? await context.leased({ ...BINARY, unique: true }) : undefined;
    yield;
    await leased?.owner.delete(leased.artifact);
    yield;
    if (leased) await expectGone(leased.lease, "retention.durable");
  },
} satisfies Record<string, Fact>;

const LEDGER_FACTS = {
  async *"events seen"(context, requirement) {
    const { owner, lease } = await context.leased(BINARY);
    await Promise.all(SIMPLE_CALL_KINDS.map((kind) => makeCall(lease, kind)));
    yield;
    const seen = await owner.events();
    yield;
    const { runId } = await lease.read();
    const events = await owner.events();
    expectNo(judgeSameEvents(requirement, "the ledger", seen, events.slice(0, seen.length)));
    const later = events.filter(({ run_id }) => run_id === runId).map(cursorOf);
    const last = cursorOf(seen.at(-1));
    expectThat(
      later.length > 0 && Math.min(...later) > last,
      "a later call's cursors are not higher",
      `above ${last}`,
      later,
      requirement,
    );
    if (context.target.driver.stream) await (await Stream.ready(owner)).expectExactly(events, requirement);
  },
  async *"run answered"(context, requirement) {
    yield* answered(context, requirement, "read");
  },
  async *"run refused"(context, requirement) {
    yield* answered(context, requirement, "refused close");
  },
} satisfies Record<string, Fact>;

async function* answered(context: CaseContext, requirement: RequirementId, kind: CallKind): ReturnType<Fact> {
  const { owner, lease } = await context.leased(BINARY);
  yield;
  const { runId, outcome } = await makeCall(lease, kind);
  yield;
  const last = outcome === "ok" ? "completed" : "failed";
  if (!runId) return;
  const stages = (await owner.events()).filter(({ run_id }) => run_id === runId);
  const actual = stages.map(({ stage }) => stage);
  expectThat(
    stages.filter(isLast).length === 1 && actual.at(-1) === last && endOf(stages) === outcome,
    "the run of an answered call is lost",
    last,
    actual,
    requirement,
  );
}

/** For a crash alone: it leaves reads under way, which nothing but the end of the process releases. */
const leaseBeingRead: Fact = async function* (context, requirement) {
  const { artifact, lease } = await context.leased({
    size: context.canHold ? 100 : Math.min(4 * MIB, context.largeBytes),
    unique: true,
  });
  const held = context.canHold ? await hold(context, artifact) : undefined;
  yield;
  for (let count = 0; count < 4; count++) void lease.read();
  await (held ? poll(held.waiting, context.timeouts.promptlyMs, context.signal) : context.sleep(2));
  yield;
  expectSlice(await lease.read(), requirement);
};

export const FACTS = { ...STATE_FACTS, ...LEDGER_FACTS, "lease being read": leaseBeingRead };
export type FactName = keyof typeof FACTS;
export const STATE_FACT_NAMES: FactName[] = namesOf(STATE_FACTS);
export const LEDGER_FACT_NAMES: FactName[] = namesOf(LEDGER_FACTS);

export type Running = ReturnType<Fact>;

export async function advance(facts: Running[]): Promise<void> {
  await Promise.all(facts.map((fact) => fact.next()));
}

/** Checks each, and goes on after a violation, so that one lost fact leaves the others tested. */
export async function verifyEach(context: CaseContext, facts: Running[]): Promise<void> {
  await Promise.all(facts.map((fact) => context.apart(fact.next())));
}
