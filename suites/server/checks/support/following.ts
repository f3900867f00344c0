import type { Fields } from "../../../../spec/judges/finding.ts";
import { cursorOf, isLast, runsOf } from "../../../../spec/judges/history.ts";
import type { Tool } from "../../../../spec/protocol.ts";
import type { RequirementId } from "../../../../spec/requirements.ts";
import { Late } from "../../../engine/check.ts";
import { poll } from "../../../targets/clock.ts";
import type { Caller, Lease } from "../../case/caller.ts";
import { assume } from "../../case/expect.ts";
import type { Stream } from "../../case/stream.ts";
import { makeCall } from "./traffic.ts";

export const above = (events: Fields[], after = 0): Fields[] => events.filter((event) => cursorOf(event) > after);

/** Ends with one more call, so that an event that was lost shows by a later one, not by a timer. */
export async function expectAllUpToNow(
  stream: Stream,
  lease: Lease,
  requirement: RequirementId,
  after?: number,
): Promise<void> {
  await makeCall(lease, "refused close");
  await stream.expectExactly(above(await lease.caller.events(), after), requirement);
}

export async function runUnderWay(reader: Caller, tool: Tool): Promise<string> {
  const started = (await reader.events()).find((event) => event.tool === tool && event.principal === reader.principal);
  assume(started !== undefined, "the run is not in the ledger yet");
  return String(started.run_id);
}

export const readsOf = async (caller: Caller): Promise<Fields[]> =>
  (await caller.events()).filter(({ tool, principal }) => tool === "read_range" && principal === caller.principal);

export async function expectAllRunsEnd(caller: Caller, atLeast: number, ofAnyone = false): Promise<void> {
  let runs: Fields[][] = [];
  const allEnded = async (): Promise<boolean> => {
    runs = [
      ...runsOf((await caller.events()).filter(({ principal }) => ofAnyone || principal === caller.principal)).values(),
    ];
    return runs.length >= atLeast && runs.every((run) => run.some(isLast));
  };
  if (await poll(allEnded, caller.context.timeouts.promptlyMs, caller.context.signal)) return;
  const actual = runs.map((run) => `${run[0]?.tool}: ${run.at(-1)?.stage}`).join(", ");
  throw new Late({
    requirement: "ledger.hang-up",
    message: "a run whose caller hung up does not end",
    expected: "completed or failed",
    actual,
  });
}
