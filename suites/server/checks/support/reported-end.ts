import { clockOffset } from "../../../../spec/judges/clock.ts";
import type { Lease } from "../../case/caller.ts";
import type { CaseContext } from "../../case/context.ts";
import { expectThat } from "../../case/expect.ts";

/** The true end lies between `from` and `to`, on the harness's clock. */
export function expectReportedEnd(
  context: CaseContext,
  lease: Lease,
  from: number,
  to: number,
  { least, most } = clockOffset(context.recorder.calls),
): void {
  const [lowest, highest] = [(from + least) / 1_000 - 1, (to + most) / 1_000 + 1];
  const reported = Number(lease.opened?.data.expires_at_epoch);
  const expected = `from ${lowest.toFixed(2)} to ${highest.toFixed(2)}`;
  expectThat(
    reported >= lowest && reported <= highest,
    "expires_at_epoch is not the lease's end",
    expected,
    reported,
    "open.reported-end",
  );
}
