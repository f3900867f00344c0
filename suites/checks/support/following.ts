import type { Fields } from "../../../spec/judges/finding.ts";
import { cursorOf } from "../../../spec/judges/history.ts";
import type { Tool } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { assume } from "../../world/expect.ts";
import type { Lease } from "../../world/lease.ts";
import type { Member } from "../../world/member.ts";
import type { Stream } from "../../world/stream.ts";
import { commit } from "./traffic.ts";

export const above = (events: Fields[], after = 0): Fields[] => events.filter((event) => cursorOf(event) > after);

/** Ends with one more call, so that an event that was lost shows by a later one, not by a timer. */
export async function expectAllUpToNow(
  stream: Stream,
  lease: Lease,
  requirement: RequirementId,
  after?: number,
): Promise<void> {
  await commit(lease, "refused close");
  await stream.expectExactly(above(await lease.caller.events(), after), requirement);
}

export async function runUnderWay(reader: Member, tool: Tool): Promise<string> {
  const started = (await reader.events()).find((event) => event.tool === tool && event.principal === reader.principal);
  assume(started !== undefined, "the run is not in the ledger yet");
  return String(started.run_id);
}

export const readsOf = async (member: Member): Promise<Fields[]> =>
  (await member.events()).filter(({ tool, principal }) => tool === "read_range" && principal === member.principal);
