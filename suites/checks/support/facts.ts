import { cursorOf, isLast } from "../../../spec/judges/history.ts";
import { judgeSameEvents } from "../../../spec/judges/parity.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { expectNo, expectRefusal, expectSame, expectSuccess, expectThat } from "../../world/expect.ts";
import { Stream } from "../../world/stream.ts";
import type { World } from "../../world/world.ts";
import { type Revocation, revoke } from "./revocation.ts";
import { expectSlice } from "./slices.ts";

/**
 * Something that a target answers, and must not forget. Up to its first `yield` it prepares. Up to its second it
 * makes the one call that establishes it, so that a crash can follow at once. After that it checks.
 */
export type Fact = (world: World, requirement: RequirementId) => AsyncGenerator<void, void>;

const BINARY = { size: 9_000 };

const revoked = (kind: Revocation): Fact =>
  async function* (world, requirement) {
    const { owner, artifact, lease } = await world.leased(BINARY);
    yield;
    const codes = await revoke(lease, kind);
    yield;
    expectRefusal(await lease.read(), codes, requirement);
    expectRefusal(await lease.open(), codes, requirement);
    if (kind !== "policy change") return;
    // A revision that is counted from the start again comes round to that of an old lease.
    await owner.changePolicy();
    expectRefusal(await lease.read(), codes, requirement);
    expectSuccess(await (await owner.open(artifact)).read(), requirement);
  };

export const STATE_FACTS = {
  async *artifact(world, requirement) {
    const owner = await world.member();
    yield;
    const lease = owner.lease(await owner.retain({ ...BINARY, unique: true }, { mediaType: "image/png" }));
    yield;
    expectSuccess(await lease.open(), requirement);
    expectSlice(await lease.read(), requirement);
  },
  async *token(world, requirement) {
    const { owner, artifact } = await world.retained(BINARY);
    yield;
    const colleague = await owner.colleague();
    yield;
    expectSuccess(await colleague.lease(artifact).open(), requirement);
  },
  async *lease(world, requirement) {
    const { owner, artifact } = await world.retained(BINARY);
    const colleague = await owner.colleague();
    // So that the lease is not of the revision that a forgetful server starts with.
    if (world.target.driver.changePolicy) await owner.changePolicy();
    yield;
    const lease = await owner.open(artifact);
    yield;
    expectRefusal(await lease.by(colleague).read(), "scope_denied", requirement);
    expectSlice(await lease.read(), requirement);
    const end = expectSuccess(await lease.open(), requirement).expires_at_epoch;
    expectSame(end, lease.opened?.data.expires_at_epoch, "the lease's end has moved", requirement);
  },
  close: revoked("close"),
  withdrawal: revoked("withdrawal"),
  "policy change": revoked("policy change"),
} satisfies Record<string, Fact>;

export const LEDGER_FACTS = {
  async *"events seen"(world, requirement) {
    const { owner, lease } = await world.leased(BINARY);
    await lease.read();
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
    if (world.target.driver.stream) await (await Stream.ready(owner)).expectExactly(events, requirement);
  },
  async *"run answered"(world, requirement) {
    const { owner, lease } = await world.leased(BINARY);
    yield;
    const { runId } = await lease.mustRead();
    yield;
    const stages = (await owner.events()).filter(({ run_id }) => run_id === runId);
    const actual = stages.map(({ stage }) => stage);
    expectThat(
      stages.filter(isLast).length === 1 && actual.at(-1) === "completed",
      "the run of an answered call is lost",
      "completed",
      actual,
      requirement,
    );
  },
} satisfies Record<string, Fact>;

export const FACTS = { ...STATE_FACTS, ...LEDGER_FACTS };
export type FactName = keyof typeof FACTS;
export const STATE_FACT_NAMES = Object.keys(STATE_FACTS) as FactName[];
export const LEDGER_FACT_NAMES = Object.keys(LEDGER_FACTS) as FactName[];

export type Running = ReturnType<Fact>;

export async function advance(facts: Running[]): Promise<void> {
  await Promise.all(facts.map((fact) => fact.next()));
}

/** Checks each, and goes on after a violation, so that one lost fact leaves the others tested. */
export async function verifyEach(world: World, facts: Running[]): Promise<void> {
  await Promise.all(facts.map((fact) => world.apart(fact.next())));
}
