import { randomInt } from "node:crypto";
import { show } from "../../../spec/judges/finding.ts";
import type { Reply } from "../../../spec/judges/history.ts";
import type { Range } from "../../../spec/judges/piece.ts";
import { HUNG_MS, MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import type { Artifact } from "../../server/case/artifact.ts";
import { Caller, type Lease } from "../../server/case/caller.ts";
import { unmeasured } from "../../server/case/cost.ts";
import { CaseScope } from "../../server/case/scope.ts";
import type { RunSettings } from "../../server/case/settings.ts";
import { LeakFinder } from "../../server/history/leaks.ts";
import { within } from "../../targets/deadline.ts";
import { MarkedFiles } from "../../targets/marked-files.ts";
import type { Target } from "../../targets/target.ts";
import { timeoutsAt } from "../../targets/timeouts.ts";

/** The target did something that makes its figures worthless. */
export class TargetFault extends Error {}

/** Bounds a wait for the target, and blames it if there is no answer. */
export const answerTo = <Value>(what: string, answer: Value | Promise<Value>): Promise<Value> =>
  within(HUNG_MS, answer).catch((error) => {
    throw new TargetFault(`${what} failed: ${error.message}`);
  });

/** Calls alone need no more than the timeouts. The rest is for checks. */
const SETTINGS: RunSettings = {
  timeouts: timeoutsAt(1),
  profiles: [],
  capabilities: [],
  effort: 1,
  maxArtifactBytes: Infinity,
  resources: unmeasured(),
  ledgerAnswers: false,
  leaks: new LeakFinder(),
  markedFiles: new MarkedFiles(),
  retries: { unavailable: 0, dropped: 0 },
  slowestRestartMs: 0,
  hooks: {},
  isNewRunId: () => true,
};

/** Known bytes that a target has retained in a workspace of their own. */
export class Sample {
  private constructor(
    readonly owner: Caller,
    readonly artifact: Artifact,
  ) {}

  static async retain(target: Target, size: number): Promise<Sample> {
    const scope = new CaseScope(target, SETTINGS, new AbortController().signal, 1);
    const owner = await answerTo("A grant", Caller.granted(scope));
    // A seed makes the contents new. With `unique`, the harness would also read and touch the target's file.
    return new Sample(owner, await answerTo("An upload", owner.retain({ size, seed: randomInt(2 ** 47) })));
  }

  get token(): string {
    return this.owner.token as string;
  }

  get rangeCount(): number {
    return Math.ceil(this.artifact.size / MAX_RANGE_BYTES);
  }

  /** The ranges of a download in order, over and over. */
  range(index: number): Range {
    return { offset: (index % this.rangeCount) * MAX_RANGE_BYTES, length: MAX_RANGE_BYTES };
  }

  open(): Promise<Lease> {
    return answerTo("An open", this.owner.open(this.artifact));
  }

  /** A whole transfer to be timed. Its bytes are compared as they come. */
  async transfer(lease: Lease): Promise<void> {
    const { bytes, size } = this.artifact;
    const done = new AbortController();
    const request = { token: this.token, leaseId: lease.id, headers: {}, signal: done.signal };
    try {
      const reply = await answerTo("A transfer", this.owner.target.driver.transfer?.(request));
      if (reply?.status !== 200) throw new TargetFault(`A lawful transfer was answered with status ${reply?.status}.`);
      const body = reply.body[Symbol.asyncIterator]();
      let offset = 0;
      for (;;) {
        const { value: chunk, done: isOver } = await answerTo("A transfer", body.next());
        if (isOver) break;
        if (!bytes.subarray(offset, offset + chunk.length).equals(chunk))
          throw new TargetFault(`Wrong bytes came from offset ${offset} on in a transfer of ${size}.`);
        offset += chunk.length;
      }
      if (offset < size) throw new TargetFault(`A transfer of ${size} bytes ended after ${offset}.`);
    } finally {
      done.abort();
    }
  }

  /** A read to be timed. It is neither recorded nor judged: only its bytes are compared. */
  async read(lease: Lease, range: Range): Promise<void> {
    const { context, target, token } = this.owner;
    const call = { tool: "read_range", token, input: lease.input("read_range", range) } as const;
    const send = (): Promise<Reply> => target.driver.call(call);
    const { outcome, reply, data } = await context.transport.exchange(call.tool, send, (exchange) => exchange);
    if (outcome !== "ok")
      throw new TargetFault(
        context.transport.trouble?.what ?? `A lawful read was answered with ${show(reply?.body ?? reply?.text)}`,
      );
    const { offset, length } = range;
    const { bytes, size } = this.artifact;
    if (data.data_base64 !== bytes.toString("base64", offset, offset + length))
      throw new TargetFault(`Wrong bytes came for ${length} at offset ${offset} of an artifact of ${size}.`);
  }
}
