import { unique } from "../../../fixtures/generators/binary.ts";
import { now } from "../../targets/clock.ts";
import { keepBusy, upTo } from "../../targets/loops.ts";
import { Caller, type Lease } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { LeaseHandle } from "../case/lease.ts";
import { Stream } from "../case/stream.ts";
import type { StepOf } from "./program.ts";

const AT_ONCE = 48;

const TINY = unique(16);

interface Burst {
  /** A repetition is this many times as dear as a call, and is made that much less often. */
  weight: number;

  repeat(lease: Lease, context: CaseContext): Promise<unknown>;
}

async function opened(lease: Lease): Promise<Lease> {
  const open = await lease.open();
  return Object.assign(lease, { opened: open.outcome === "ok" ? open : undefined });
}

const another = ({ caller, artifact }: Lease): Promise<Lease> => opened(caller.lease(artifact));

/** Each fills one kind of table, cache, buffer or pool. */
const BURSTS: Record<StepOf<"burst">["of"], Burst> = {
  reads: { weight: 2, repeat: (lease) => lease.read() },
  "live leases": { weight: 1, repeat: another },
  "closed leases": { weight: 1, repeat: (lease) => another(lease).then((it) => it.close().then(() => it)) },
  peeks: { weight: 8, repeat: (lease, context) => lease.call(context.offered("peek")) },
  refusals: { weight: 8, repeat: ({ caller, artifact }) => caller.lease(artifact).read() },
  artifacts: { weight: 4, repeat: async ({ caller }) => opened(caller.lease(await caller.retain(TINY))) },

  withdrawals: {
    weight: 4,
    async repeat(lease) {
      const theirs = await another(lease.by(await lease.caller.colleague()));
      if (theirs.caller.target.driver.withdraw) await theirs.caller.withdraw();
      return theirs;
    },
  },
  policies: {
    weight: 4,
    async repeat(lease) {
      if (lease.caller.target.driver.changePolicy) await lease.caller.changePolicy();
      return another(lease);
    },
  },
  workspaces: {
    weight: 16,
    async repeat(_lease, context) {
      const stranger = await Caller.granted(context);
      context.callers.leaveOut(stranger.workspace);
      return opened(stranger.lease(await stranger.retain(TINY)));
    },
  },
  streams: {
    weight: 16,
    async repeat({ caller }, context) {
      if (!context.hasLedger || !caller.target.driver.stream) return;
      (await Stream.ready(await context.auditorOf(caller.workspace), { after: Number.MAX_SAFE_INTEGER })).close();
    },
  },
};

/** Makes a burst, and gives some of the leases that it opened. */
export async function burst(context: CaseContext, lease: Lease, { of, count }: StepOf<"burst">): Promise<Lease[]> {
  const { weight, repeat } = BURSTS[of];
  const repetitions = Math.ceil(count / weight);
  const [sentAt, made] = [now(), [] as unknown[]];
  context.steps.add(`${lease.caller.name} begins a burst of ${repetitions} ${of}`);
  await keepBusy(Math.min(AT_ONCE, Math.ceil(repetitions / 8)), upTo(repetitions), async () =>
    made.push(await repeat(lease, context)),
  );
  context.history.note({ kind: "burst", sentAt, endedAt: now() });
  const leases = made.filter((it): it is Lease => it instanceof LeaseHandle);
  // The first two, the last, and ever fewer between.
  return leases.filter((_, index) => (index & (index - 1)) === 0 || index === leases.length - 1);
}
