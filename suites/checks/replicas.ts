import { times } from "../harness/loops.ts";
import type { Target } from "../harness/target.ts";
import { property } from "../stage/server-check.ts";
import { expectRefusal, expectSame, expectSuccess, expectThat } from "../world/expect.ts";
import { midPass } from "../world/mid-pass.ts";
import { Stream } from "../world/stream.ts";
import type { World } from "../world/world.ts";
import { REVOCATION_KINDS, revoke } from "./support/revocation.ts";
import { fixed, SMALL } from "./support/shapes.ts";
import { expectSlice } from "./support/slices.ts";

async function revokeBetweenReads(world: World, replica: Target): Promise<void> {
  for (const kind of REVOCATION_KINDS) {
    const { owner, lease } = await world.leased(SMALL);
    const there = lease.by(owner.through(replica));
    expectSlice(await there.read());
    const codes = await revoke(lease, kind);
    expectRefusal(await there.read(), codes);
  }
}

async function raceOpens(world: World, replica: Target): Promise<void> {
  const { owner, artifact } = await world.retained(SMALL);
  const pairs = times(8, () => owner.lease(artifact)).map((lease, index) =>
    Promise.all([
      lease.open(),
      lease
        .by(owner.through(replica))
        .with({ ttlSeconds: index % 2 ? 100 : undefined })
        .open(),
    ]),
  );
  for (const [index, [here, there]] of (await Promise.all(pairs)).entries()) {
    const outcomes = [here.outcome, there.outcome].sort();
    if (index % 2) expectSame(outcomes, ["ok", "state_mismatch"], "of two racing opens that differ, not just one wins");
    else
      expectSame(
        expectSuccess(there).expires_at_epoch,
        expectSuccess(here).expires_at_epoch,
        "racing opens have two ends",
      );
  }
}

async function shareTheLedger(world: World, replica: Target): Promise<void> {
  const { owner, lease } = await world.leased(SMALL);
  const stream = await Stream.ready(owner);
  const reads = await Promise.all(times(16, (index) => lease.by(index % 2 ? owner : owner.through(replica)).read()));
  reads.push(await lease.by(owner.through(replica)).read());
  const events = await owner.events();
  const missing = reads.find(({ runId }) => !events.some(({ run_id }) => run_id === runId));
  expectThat(!missing, "a call through one process is not in the other's ledger", "its run", "none");
  await stream.expectExactly(events, "replicas.one-target");
}

export const REPLICA_CHECKS = [
  property({
    id: "two-processes-on-one-state",
    covers: ["replicas.one-target"],
    alsoTests: ["ledger.life-cycle"],
    needs: ["much work", "replicas", "process", "mid-pass"],
    // One case does it all, since each costs the start of a process.
    ...fixed,
    async run(world) {
      // Under a hold it starts during a read, which it must not take for one that a crash cut off.
      let replica = world.target.driver.hold ? undefined : await world.replica();
      for (const kind of REVOCATION_KINDS) {
        const { answer, seen: codes } = await midPass(world, SMALL, async ({ owner, artifact }) => {
          const lease = await owner.open(artifact);
          const meanwhile = async () => {
            replica ??= await world.replica();
            return revoke(lease.by(owner.through(replica)), kind);
          };
          return { send: () => lease.read(), meanwhile };
        });
        expectRefusal(answer, codes);
      }
      replica ??= await world.replica();
      await revokeBetweenReads(world, replica);
      await raceOpens(world, replica);
      if (world.hasLedger) await shareTheLedger(world, replica);
    },
  }),
];
