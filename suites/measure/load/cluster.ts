import { hash, randomBytes, randomInt, randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { counted } from "../../../reports/text.ts";
import { type Fields, fieldsOf, show } from "../../../spec/judges/finding.ts";
import { endOf, isLast, outcomeOf } from "../../../spec/judges/history.ts";
import { HUNG_MS, MAX_RANGE_BYTES, MAX_TTL_SECONDS } from "../../../spec/limits.ts";
import { CLOSE_TRY_AGAIN, type Tool } from "../../../spec/protocol.ts";
import type { Retained } from "../../../spec/schemas/control.ts";
import { now, poll } from "../../targets/clock.ts";
import type { Driver } from "../../targets/driver.ts";
import type { Target } from "../../targets/target.ts";
import { answerTo, TargetFault } from "../bench/sample.ts";
import { eventsFrom, subscribe } from "./ledger.ts";
import { Trail } from "./trail.ts";

const RETRY_MS = 100;
/** Longer than any one of the servers takes to come back. */
const OUTAGE_MS = 90_000;
const READS_PER_LEASE = 4;

/** Several processes that act as one target. Each call goes to any of them. */
export class Cluster {
  isOver = false;
  /** The drivers of processes that were killed, whose silence is no fault. */
  private readonly killed = new WeakSet<Driver>();

  constructor(readonly targets: Target[]) {}

  async kill(target: Target): Promise<void> {
    this.killed.add(target.driver);
    await target.restart("crash");
  }

  /** Gives nothing if a kill cut the work off. */
  async onAny<Value>(work: (driver: Driver, target: Target) => Promise<Value>): Promise<Value | undefined> {
    const living = this.targets.filter(({ driver }) => !this.killed.has(driver));
    const target = living[randomInt(living.length)] as Target;
    const { driver } = target;
    return work(driver, target).catch((error) => {
      if (!this.killed.has(driver)) throw error;
      return undefined;
    });
  }
}

/** One workspace of a cluster under load: what its callers were told, and what a follower of its ledger saw. */
export class ClusterTenant {
  /** The outcome of each answered call, by its run. */
  readonly answered = new Map<unknown, string>();
  readonly streamed = new Trail();
  unavailable = 0;
  subscriptions = 0;

  private constructor(
    private readonly cluster: Cluster,
    private readonly token: string,
    private readonly bytes: Buffer,
    private readonly handle: Fields,
  ) {}

  static async create(cluster: Cluster, { driver }: Target, size: number): Promise<ClusterTenant> {
    const [workspace, bytes] = [randomUUID(), randomBytes(size)];
    const token = await answerTo("A grant", driver.grant(workspace, randomUUID()));
    const upload = (): Promise<Retained> =>
      answerTo("An upload", driver.retain(workspace, bytes, "application/octet-stream"));
    // An S3 server that has just started may be silent for longer than the reference waits.
    const { artifact_id } = await upload().catch(upload).catch(upload);
    return new ClusterTenant(cluster, token, bytes, {
      artifact_id,
      artifact_sha256: hash("sha256", bytes),
      byte_length: size,
    });
  }

  /** A lease is opened, read, closed and found closed, each step on any process. */
  async visit(): Promise<void> {
    const pins = { lease_id: randomUUID(), artifact_sha256: this.handle.artifact_sha256 };
    await this.call("open_read", { ...this.handle, ...pins, ttl_seconds: MAX_TTL_SECONDS });
    for (let read = 0; read < READS_PER_LEASE; read++) await this.read("read_range", pins);
    await this.call("close_read", pins);
    await this.call("read_range", { ...pins, offset: 0, length: 1 }, "scope_denied");
    await this.read("peek", this.handle);
  }

  async follow(): Promise<void> {
    for (; !this.cluster.isOver; await delay(RETRY_MS)) {
      await this.cluster.onAny(async (driver) => {
        const position = { token: this.token, after: this.streamed.cursor };
        const { closed } = await subscribe(driver, position, (event) => this.streamed.add(event));
        this.subscriptions += 1;
        const code = await closed;
        if (code !== CLOSE_TRY_AGAIN && !this.cluster.isOver)
          throw new TargetFault(`A stream was closed with ${code}.`);
      });
    }
  }

  /** Every run must come to one end, also those of killed processes. Returns how many were interrupted. */
  async audit({ driver }: Target): Promise<number> {
    const trail = new Trail();
    const ends = new Map<unknown, unknown>();
    async function isSettled(token: string): Promise<boolean> {
      for await (const event of eventsFrom(driver, { token, after: trail.cursor })) {
        trail.add(event);
        if (ends.get(event.run_id)) throw new TargetFault(`Run ${event.run_id} has an event after its last.`);
        ends.set(event.run_id, isLast(event) ? endOf([event]) : undefined);
      }
      return [...ends.values()].every(Boolean);
    }
    if (!(await poll(() => isSettled(this.token), HUNG_MS))) throw new TargetFault("A run never got its last event.");
    for (const [run, outcome] of this.answered) {
      if (ends.get(run) !== outcome)
        throw new TargetFault(`Run ${run} was answered ${outcome}, and ends ${ends.get(run)}.`);
    }
    await poll(() => this.streamed.cursor >= trail.cursor, HUNG_MS);
    if (!this.streamed.equals(trail)) {
      throw new TargetFault(
        `A stream carried ${counted(this.streamed.count, "event")}, and the ledger has ${trail.count}.`,
      );
    }
    return [...ends.values()].filter((end) => end === "interrupted").length;
  }

  private async read(tool: Tool, fields: Fields): Promise<void> {
    const [offset, length] = [randomInt(this.bytes.length), 1 + randomInt(MAX_RANGE_BYTES)];
    const { data_base64 } = await this.call(tool, { ...fields, offset, length });
    if (data_base64 !== this.bytes.toString("base64", offset, offset + length))
      throw new TargetFault("Wrong bytes came.");
  }

  /** While something is down a call may be `unavailable`. Any other answer must be the right one. */
  private async call(tool: Tool, fields: Fields, expected = "ok"): Promise<Fields> {
    const call = { tool, token: this.token, input: { schema_version: 1, ...fields } };
    for (const deadline = now() + OUTAGE_MS; now() < deadline && !this.cluster.isOver; await delay(RETRY_MS)) {
      const reply = await this.cluster.onAny((driver) => answerTo(tool, driver.call(call)));
      if (!reply) continue;
      const [outcome, { run_id, data }] = [outcomeOf(reply), fieldsOf(reply.body)];
      if (run_id !== null || outcome !== "unavailable") this.answered.set(run_id, outcome);
      if (outcome === expected) return fieldsOf(data);
      if (outcome !== "unavailable") throw new TargetFault(`A ${tool} was answered with ${show(reply.body)}`);
      this.unavailable += 1;
    }
    throw new TargetFault(`A ${tool} stayed unavailable.`);
  }
}
