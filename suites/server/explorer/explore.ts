import { groupBy } from "../../../reports/outline.ts";
import { clockOffset } from "../../../spec/judges/clock.ts";
import { isOver } from "../../../spec/judges/ledger.ts";
import type { CaseContext } from "../case/context.ts";
import { expectAllRunsEnd } from "../checks/support/following.ts";
import { expectReportedEnd } from "../checks/support/reported-end.ts";
import { Interpreter } from "./interpreter.ts";
import type { Exploration } from "./program.ts";
import { SharedTarget } from "./shared-target.ts";

/** Runs programs side by side. Their history is judged like that of any case. */
export async function explore(context: CaseContext, programs: Exploration): Promise<void> {
  const shared = new SharedTarget(context, programs.length);
  const interpreters = programs.map((program) => new Interpreter(context, program, shared));
  // All must have ended before the case does, since one of them may be restarting the target.
  const ends = await Promise.allSettled(interpreters.map((it) => it.run().finally(() => shared.meeting.leave())));
  const failure = ends.find((end) => end.status === "rejected");
  if (failure) throw failure.reason;

  const offset = clockOffset(context.recorder.calls);
  const allOpens = groupBy(
    context.recorder.calls.filter(({ tool }) => tool === "open_read"),
    ({ input }) => input.lease_id,
  );
  for (const lease of interpreters.flatMap(({ tenant }) => tenant.leases)) {
    // Only a lease's sole open tells when it was made.
    const opens = allOpens.get(lease.id)?.filter(({ sentAt }) => sentAt <= (lease.opened?.answeredAt ?? 0));
    if (opens?.length === 1) expectReportedEnd(context, lease, lease.earliestEnd, lease.latestEnd, offset);
  }
  const wasStopped = context.history.operations.some(({ kind }) => kind === "restart" || kind === "crash");
  const hungUp = context.recorder.calls.filter((call) => (call.outcome === "no answer" || !isOver(call)) && call.actor);
  if (!context.hasLedger || wasStopped) return;
  for (const workspace of new Set(hungUp.map(({ actor }) => String(actor?.workspace))))
    await expectAllRunsEnd(await context.auditorOf(workspace), 0, true);
}
