import { randomInt } from "node:crypto";
import { counted } from "../../../reports/text.ts";
import { fieldsOf } from "../../../spec/judges/finding.ts";
import { endOf, isLast, outcomeOf } from "../../../spec/judges/history.ts";
import type { Range } from "../../../spec/judges/piece.ts";
import { HUNG_MS, MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import { poll } from "../../targets/clock.ts";
import { Sample, type Send, TargetFault } from "../bench/sample.ts";
import type { Follower } from "./follower.ts";
import { eventsFrom } from "./ledger.ts";
import { Trail } from "./trail.ts";
import type { Victim } from "./victim.ts";

const READS_PER_LEASE = 7;

/** One workspace under load: its artifact, what its callers were told, and who follows its ledger. */
export class Tenant {
  readonly followers: Follower[] = [];

  private constructor(
    private readonly victim: Victim,
    readonly sample: Sample,
    /** The outcome of each answered call, by its run. */
    readonly answered: Map<unknown, string>,
  ) {}

  static async create(victim: Victim, size: number): Promise<Tenant> {
    const answered = new Map<unknown, string>();
    const send: Send = async (call) => {
      const reply = await victim.outlast((driver) => driver.call(call));
      const { run_id } = fieldsOf(reply.body);
      if (run_id !== null || outcomeOf(reply) === "ok") answered.set(run_id, outcomeOf(reply));
      return reply;
    };
    return new Tenant(victim, await Sample.retain(victim.target.driver, size, send), answered);
  }

  /** One caller's round of all four calls. Its lease must outlast any kill that falls within it. */
  async visit(): Promise<void> {
    const { sample } = this;
    const anyRange = (): Range => ({ offset: randomInt(sample.bytes.length), length: 1 + randomInt(MAX_RANGE_BYTES) });
    const lease = await sample.open();
    for (let read = 0; read < READS_PER_LEASE; read++) await sample.read(lease, anyRange());
    await sample.close(lease);
    await sample.peek(anyRange());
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
