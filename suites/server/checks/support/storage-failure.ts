import { UsageError } from "../../../../reports/usage-error.ts";
import { Lacking, Violation } from "../../../engine/check.ts";
import { TimedOut, within } from "../../../targets/deadline.ts";
import { type Fault, Refused } from "../../../targets/environment/fault.ts";
import type { CaseContext } from "../../case/context.ts";
import { ACTS, type Act, isRefusal, type Retry, type Scene } from "./acts.ts";

/** A call that takes this long is taken to wait for the end of the failure. */
const STALL_MS = 1_500;
/** A server may be `unavailable` now and then for no reason. */
const TRIES_AFTERWARDS = 3;

export type RunningAct = ReturnType<Act>;

const endsWithin = (limitMs: number, work: Promise<unknown>): Promise<boolean> =>
  within(limitMs, work).then(
    () => true,
    (error) => (error instanceof TimedOut ? false : Promise.reject(error)),
  );

/** The faults of one case. From the first of them until the next restart, the target may refuse anything. */
export class StorageFailure {
  /** The acts that were tried, and have something to check after the restart. */
  readonly tried: RunningAct[] = [];

  private readonly retries: Retry[] = [];

  constructor(private readonly context: CaseContext) {}

  /** Makes each group of acts at once, under the fault. Tells whether that was seen to strike. */
  async during(fault: Fault, groups: RunningAct[][]): Promise<boolean> {
    const { target, transport, steps, leeway, timeouts } = this.context;
    const injection = await fault.inject(target).catch((error) => {
      throw error instanceof Refused ? new Lacking(error.message) : error;
    });
    transport.storageFails = true;
    steps.add(`from now on, ${fault.description}`);
    let [refused, stalled] = [false, false];
    let pending: Promise<unknown> = Promise.resolve();
    let struck: boolean | undefined;
    try {
      for (const group of groups) {
        pending = Promise.all(group.map(async (act) => (refused = (await this.wasRefused(act)) || refused)));
        stalled = !(await endsWithin(STALL_MS * leeway, pending));
        if (stalled || target.process?.ending) break;
      }
    } finally {
      struck = await injection.lift();
      steps.add(`end the failure${target.process?.ending ? `, in which the target ${target.process.ending}` : ""}`);
    }
    if (!(await endsWithin(timeouts.promptlyMs, pending))) await this.restart("restart");
    await pending;
    return struck ?? (refused || stalled);
  }

  /** Has it store more behind whatever the failure left half written, and restarts it if it no longer serves. */
  async goOn(scene: Scene): Promise<void> {
    for (let count = 0; count < TRIES_AFTERWARDS && !this.context.target.process?.ending; count++) {
      const act = ACTS.open(scene);
      await act.next();
      const refused = this.wasRefused(act);
      if (!(await endsWithin(this.context.timeouts.promptlyMs, refused))) break;
      if (await refused) continue;
      // A caller repeats what was refused, and a server may take that for done.
      const repeated = this.retries
        .splice(0)
        .map((retry) => retry().catch((error) => isRefusal(error) || Promise.reject(error)));
      if (await endsWithin(this.context.timeouts.promptlyMs, Promise.all(repeated))) return;
      break;
    }
    await this.restart("restart");
  }

  async restart(how: "restart" | "crash"): Promise<void> {
    const { transport } = this.context;
    if (!transport.storageFails) return;
    try {
      await this.context.restart(how);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      throw new Violation({
        requirement: "durable.artifacts",
        message: "the target did not start again after a storage failure",
        expected: "its ready line",
        actual: error.message,
      });
    } finally {
      transport.storageFails = false;
    }
  }

  private async wasRefused(act: RunningAct): Promise<boolean> {
    try {
      const { value, done } = await act.next();
      if (!done) this.tried.push(act);
      if (typeof value === "function") this.retries.push(value);
      return Boolean(value);
    } catch (error) {
      if (error instanceof Lacking) return false;
      if (!isRefusal(error)) throw error;
      this.context.steps.add("a set-up call is refused");
      return true;
    }
  }
}
