import { once } from "node:events";
import type { Retained } from "../../../spec/schemas/control.ts";
import { Lacking } from "../../engine/check.ts";
import { within } from "../../targets/deadline.ts";
import { ControlError, DriverFault } from "../../targets/driver.ts";
import type { Target } from "../../targets/target.ts";
import { CutOff, SetUpRefused } from "./retrying-transport.ts";
import type { CaseScope } from "./scope.ts";

/** Enough to be the end of any upload, and too few to hold a mark. */
const LAST_BYTES = 8;

/**
 * Holds an upload's last bytes back until `midway` has resolved. It is tried once, and its wait is the harness's own,
 * so it goes past the transport, which would take that for a hang.
 */
export async function retainSlowly(
  context: CaseScope,
  { driver }: Target,
  workspace: string,
  bytes: Buffer,
  midway: (bytes: Buffer) => Promise<void>,
): Promise<Retained> {
  if (!driver.retainSlowly) throw new Lacking("the driver cannot retain slowly");
  const gate = new EventTarget();
  const opened = once(gate, "open");
  let isGivenUp = true;
  async function* chunks(): AsyncIterable<Buffer> {
    yield bytes.subarray(0, -LAST_BYTES);
    await opened;
    if (isGivenUp) throw new Error("the harness gave the upload up");
    yield bytes.subarray(-LAST_BYTES);
  }
  const upload = context.background(driver.retainSlowly(workspace, chunks(), bytes.length));
  try {
    await midway(bytes);
    isGivenUp = false;
  } finally {
    gate.dispatchEvent(new Event("open"));
  }
  return within(context.timeouts.hungMs, upload).catch((error) => {
    if (error instanceof DriverFault) throw error;
    const isRefusal = error instanceof ControlError && error.status !== 503;
    throw isRefusal ? new SetUpRefused(error.message) : new CutOff(`a slow upload did not succeed: ${error.message}`);
  });
}
