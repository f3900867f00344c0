import { times } from "../../targets/loops.ts";
import type { Target } from "../../targets/target.ts";
import type { CaseContext } from "../case/context.ts";
import { expectRefusal, expectSame, expectSuccess, expectThat } from "../case/expect.ts";
import { midPass } from "../case/mid-pass.ts";
import { Stream } from "../case/stream.ts";
import { property } from "../check.ts";
import { REVOCATION_KINDS, revoke } from "./support/revocation.ts";
import { fixed, SMALL } from "./support/shapes.ts";
import { expectSlice } from "./support/slices.ts";

async function revokeBetweenReads(context: CaseContext, replica: Target): Promise<void> {
  for (const kind of REVOCATION_KINDS) {
    const { owner, lease } = await context.leased(SMALL);
    const there = lease.by(owner.through(replica));
    expectSlice(await there.read());
    const codes = await revoke(lease, kind);
    expectRefusal(await there.read(), codes);
  }
}

async function raceOpens(context: CaseContext, replica: Target): Promise<void> {
  const { owner, artifact } = await context.retained(SMALL);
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

async function shareTheLedger(context: CaseContext, replica: Target): Promise<void> {
  const { owner, lease } = await context.leased(SMALL);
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
    requires: ["replicas"],
    cost: ["much work", "process", "mid-pass"],
    // One case does it all, since each costs the start of a process.
    ...fixed,
    async run(context) {
      // Under a hold it starts during a read, which it must not take for one that a crash cut off.
      let replica = context.canHold ? undefined : await context.replica();
      for (const kind of REVOCATION_KINDS) {
        const { answer, seen: codes } = await midPass(context, SMALL, async ({ owner, artifact }) => {
          const lease = await owner.open(artifact);
          const meanwhile = async () => {
            replica ??= await context.replica();
            return revoke(lease.by(owner.through(replica)), kind);
          };
          return { send: () => lease.read(), meanwhile };
        });
        expectRefusal(answer, codes);
      }
      replica ??= await context.replica();
      await revokeBetweenReads(context, replica);
      await raceOpens(context, replica);
      if (context.hasLedger) await shareTheLedger(context, replica);
    },
  }),
];
