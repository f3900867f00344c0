import type { RequirementId } from "../../../spec/requirements.ts";
import { Lacking } from "../../engine/check.ts";
import { now } from "../../targets/clock.ts";
import { within } from "../../targets/deadline.ts";
import { DriverFault } from "../../targets/driver.ts";
import type { Stop } from "../../targets/target.ts";
import { Caller } from "./caller.ts";
import { assume } from "./expect.ts";
import type { CaseScope } from "./scope.ts";
import { Stream } from "./stream.ts";

const DURABLE: RequirementId[] = [
  "durable.artifacts",
  "durable.leases",
  "durable.revocations",
  "durable.events",
  "retention.durable",
];
const CRASH: RequirementId[] = ["crash.state", "crash.events", "crash.interrupted"];
/** What a client reports when a stream ends with no close frame. */
const NO_CLOSE_FRAME = 1006;

/** Credits a restart with no more than the harness saw of it. */
function credit({ steps }: CaseScope, how: "restart" | "crash", stop: Stop): void {
  assume(stop !== "none", "the server still answers once its command has been stopped: launch the server itself");
  if (stop === "unseen") {
    steps.trust("the harness cannot see that the driver's `restart` stops the server", [...DURABLE, ...CRASH]);
    return;
  }
  steps.confirm(DURABLE);
  if (how === "restart" || stop === "by signal") return;
  if (stop === "graceful")
    throw new Lacking("--restart-command stopped the target gracefully, which is no crash: send SIGKILL");
  steps.trust("the harness saw --restart-command stop the server, but cannot see that it was killed", CRASH);
}

/** Calls that are under way get no answer, and that is no fault of the target's. */
export async function restart(
  context: CaseScope,
  kind: "restart" | "crash" | "power loss",
  meanwhile?: () => unknown,
): Promise<void> {
  const how = kind === "restart" ? kind : "crash";
  const { target, transport, steps } = context;
  if (!target.canRestart)
    throw new Lacking("the harness cannot restart the target: launch it, or give --restart-command");
  // A server that says goodbye on a stream was not killed.
  const needsWitness = how === "crash" && !target.process && context.hasLedger && target.driver.stream;
  const witness = needsWitness ? await Stream.ready(await Caller.granted(context), { staysClosed: true }) : undefined;
  const beganAt = now();
  transport.down = true;
  steps.add(how === "crash" ? "kill the target, and start it again" : "restart the target");
  steps.reach("interruption", how);
  const stop = await context.history
    .during({ kind }, () => target.restart(how, { meanwhile }))
    .catch((error) => {
      if (!(error instanceof Lacking || error instanceof DriverFault)) context.lost = error;
      throw error;
    });
  if (
    stop === "unseen" &&
    !(await within(context.timeouts.promptlyMs, transport.settled()).then(
      () => true,
      () => false,
    ))
  ) {
    transport.abandon();
    throw new Lacking("a call that was under way outlived the driver's `restart`, so that restarted nothing");
  }
  await transport.settled();
  transport.down = false;
  if (!meanwhile) context.settings.slowestRestartMs = Math.max(context.settings.slowestRestartMs, now() - beganAt);
  const saidGoodbye = stop === "seen" && (witness?.closeCode ?? NO_CLOSE_FRAME) !== NO_CLOSE_FRAME;
  credit(context, how, saidGoodbye ? "graceful" : stop);
}
