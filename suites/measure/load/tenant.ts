import { randomInt } from "node:crypto";
import { counted } from "../../../reports/text.ts";
import { endOf, isLast } from "../../../spec/judges/history.ts";
import type { Range } from "../../../spec/judges/piece.ts";
import { HUNG_MS, MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import type { Tool } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Lease } from "../../server/case/caller.ts";
import { poll } from "../../targets/clock.ts";
import { times } from "../../targets/loops.ts";
import { type Sample, TargetFault } from "../bench/sample.ts";
import type { Follower } from "./follower.ts";
import { eventsFrom } from "./ledger.ts";
import { judgedRound } from "./round.ts";
import { Trail } from "./trail.ts";
import type { Victim } from "./victim.ts";

const VISIT: Tool[] = ["open_read", ...times<Tool>(7, () => "read_range"), "close_read", "read_range", "peek"];

/** One workspace under load: its artifact, what its callers were told, and who follows its ledger. */
export class Tenant {
  readonly followers: Follower[] = [];
  /** The outcome of each answered call, by its run. */
  readonly answered = new Map<unknown, string>();
  readonly tested = new Set<RequirementId>();

  constructor(
    private readonly victim: Victim,
    readonly sample: Sample,
  ) {}

  /** One caller's round of all four calls, with a read after the close. Kills may fall anywhere within it. */
  async visit(): Promise<void> {
    const { sample, victim } = this;
    const anyRange = (): Range => ({ offset: randomInt(sample.artifact.size), length: 1 + randomInt(MAX_RANGE_BYTES) });
    const callAll = async (lease: Lease): Promise<void> => {
      for (const tool of VISIT) await victim.call(lease, tool, anyRange());
    };
    const { calls, tested } = await judgedRound(sample, callAll, victim.kills.operations);
    for (const { runId, outcome } of calls) if (runId) this.answered.set(runId, outcome);
    for (const requirement of tested) this.tested.add(requirement);
  }

  /** Holds the answers and the streams against the whole ledger, and returns its length. */
  async audit(): Promise<number> {
    const trail = new Trail();
    const missing = new Map(this.answered);
    for await (const event of eventsFrom(this.victim.target.driver, { token: this.sample.token, after: 0 })) {
      trail.add(event);
      if (isLast(event) && missing.get(event.run_id) === endOf([event])) missing.delete(event.run_id);
    }
    if (missing.size > 0) {
      const [first] = missing.keys();
      throw new TargetFault(
        `The ledger lacks the end of ${counted(missing.size, "answered call")}, such as run ${first}.`,
      );
    }
    for (const { trail: streamed } of this.followers) {
      await poll(() => streamed.cursor >= trail.cursor, HUNG_MS);
      if (!streamed.equals(trail))
        throw new TargetFault(
          `A stream differs from the ledger: it carried ${streamed.count} events for ${trail.count}.`,
        );
    }
    return trail.count;
  }
}
