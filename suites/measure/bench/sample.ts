import { hash, randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { bytesOf, unique } from "../../../fixtures/generators/binary.ts";
import { type Fields, fieldsOf, show } from "../../../spec/judges/finding.ts";
import { outcomeOf, type Reply } from "../../../spec/judges/history.ts";
import type { Range } from "../../../spec/judges/piece.ts";
import { HUNG_MS, MAX_RANGE_BYTES, MAX_TTL_SECONDS, UNAVAILABLE_MS } from "../../../spec/limits.ts";
import type { Tool } from "../../../spec/protocol.ts";
import type { Handle } from "../../../spec/schemas/calls.ts";
import { now } from "../../targets/clock.ts";
import { within } from "../../targets/deadline.ts";
import type { Call, Driver } from "../../targets/driver.ts";

const RETRY_MS = 20;

/** The target did something that makes its figures worthless. */
export class TargetFault extends Error {}

export type Send = (call: Call) => Promise<Reply>;

/** Bounds a wait for the target, and blames it if there is no answer. */
export const answerTo = <Value>(what: string, answer: Value | Promise<Value>): Promise<Value> =>
  within(HUNG_MS, answer).catch((error) => {
    throw new TargetFault(`${what} failed: ${error.message}`);
  });

/** Known bytes that a target has retained in a workspace of their own. Every read of them is checked. */
export class Sample {
  private constructor(
    readonly bytes: Buffer,
    readonly handle: Handle,
    readonly token: string,
    private readonly send: Send,
  ) {}

  static async retain(driver: Driver, size: number, send: Send = (call) => driver.call(call)): Promise<Sample> {
    const workspace = randomUUID();
    const bytes = bytesOf(unique(size));
    const token = await answerTo("A grant", driver.grant(workspace, randomUUID()));
    const { artifact_id } = await answerTo("An upload", driver.retain(workspace, bytes, "application/octet-stream"));
    return new Sample(bytes, { artifact_id, artifact_sha256: hash("sha256", bytes), byte_length: size }, token, send);
  }

  get rangeCount(): number {
    return Math.ceil(this.bytes.length / MAX_RANGE_BYTES);
  }

  /** The ranges of a download in order, over and over. */
  range(index: number): Range {
    return { offset: (index % this.rangeCount) * MAX_RANGE_BYTES, length: MAX_RANGE_BYTES };
  }

  async open(): Promise<string> {
    const lease_id = randomUUID();
    await this.call("open_read", { ...this.handle, lease_id, ttl_seconds: MAX_TTL_SECONDS });
    return lease_id;
  }

  async read(lease_id: string, range: Range): Promise<void> {
    this.check(await this.call("read_range", { lease_id, ...range }), range);
  }

  async peek(range: Range): Promise<void> {
    this.check(await this.call("peek", { ...this.handle, ...range }), range);
  }

  async close(lease_id: string): Promise<void> {
    await this.call("close_read", { lease_id });
  }

  private check({ data_base64 }: Fields, { offset, length }: Range): void {
    if (data_base64 === this.bytes.toString("base64", offset, offset + length)) return;
    throw new TargetFault(`Wrong bytes came for ${length} at offset ${offset} of an artifact of ${this.bytes.length}.`);
  }

  private async call(tool: Tool, fields: Fields): Promise<Fields> {
    const input = { schema_version: 1, artifact_sha256: this.handle.artifact_sha256, ...fields };
    for (let refusedSince: number | undefined; ; await delay(RETRY_MS)) {
      const reply = await answerTo(tool, this.send({ tool, token: this.token, input }));
      const outcome = outcomeOf(reply);
      if (outcome === "ok") return fieldsOf(fieldsOf(reply.body).data);
      refusedSince ??= now();
      if (outcome !== "unavailable" || now() - refusedSince > UNAVAILABLE_MS)
        throw new TargetFault(`A lawful ${tool} was answered with ${show(reply.body ?? reply.text)}`);
    }
  }
}
