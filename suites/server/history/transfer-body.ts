import { finding } from "../../../spec/judges/finding.ts";
import type { Transferred } from "../../../spec/judges/history.ts";
import { difference } from "../../../spec/judges/http/content.ts";
import type { Span } from "../../../spec/judges/http/exchange.ts";
import { PROMPTLY_MS } from "../../../spec/limits.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { Late } from "../../engine/check.ts";
import { now } from "../../targets/clock.ts";
import { TimedOut, within } from "../../targets/deadline.ts";
import type { TransferReply } from "../../targets/driver.ts";
import type { Answer } from "./answer.ts";
import type { Recording } from "./recording.ts";

/** A server counts a stall from its last write, which the harness cannot see. */
const STALL_SLACK_MS = 500;

/** The body of a 200 or a 206. It is read only on request, and each byte is held to the artifact as it comes. */
export class TransferBody {
  received = 0;
  /** It was cut off for something that the harness did. */
  isExcused = false;
  readonly length: number;
  readonly localPort?: number;
  private readonly chunks: AsyncIterator<Uint8Array>;
  private over = false;
  private readAt = now();
  private stalledLong = false;

  constructor(
    private readonly context: Recording,
    private readonly answer: Answer & { transferred: Transferred },
    reply: TransferReply,
    private readonly span: Span,
    private readonly connection: AbortController,
    private readonly ifBroken?: RequirementId,
  ) {
    this.chunks = reply.body[Symbol.asyncIterator]();
    this.length = span.last - span.first + 1;
    this.localPort = reply.localPort;
  }

  /** Reads until so many bytes have come, or to the end. Afterwards the reader stalls. */
  async read(bytes = Infinity): Promise<Transferred["end"]> {
    this.stalledLong ||= now() - this.readAt > PROMPTLY_MS - STALL_SLACK_MS;
    while (!this.over && this.received < bytes) {
      const next = await within(this.context.timeouts.promptlyMs, this.chunks.next()).catch((error) => {
        if (error instanceof TimedOut) this.fallSilent(error);
      });
      if (!next) this.cutOff();
      else if (next.done) this.ended();
      else this.take(Buffer.from(next.value.buffer, next.value.byteOffset, next.value.length));
    }
    this.readAt = now();
    return this.answer.transferred.end;
  }

  hangUp(): void {
    this.finish("left");
  }

  private get rule(): RequirementId {
    if (this.answer.artifact.everDamaged) return "transfer.right-bytes";
    return this.answer.transferred.status === 206 ? "transfer.range" : "transfer.bytes";
  }

  private take(chunk: Buffer): void {
    const wrong = difference(chunk, this.answer.artifact.bytes, this.span.first + this.received);
    const place = `the bytes from ${this.span.first + this.received} on`;
    this.received += chunk.length;
    if (this.received > this.length)
      this.fail(this.rule, "a body goes on past its end", `${this.length} bytes`, "more");
    else if (wrong) this.fail(this.rule, "a body holds wrong bytes", place, wrong);
  }

  private ended(): void {
    const message = "a body is ended as if it were whole";
    if (this.received === this.length) this.finish("whole");
    else
      this.fail(
        this.ifBroken ?? this.rule,
        message,
        `${this.length} bytes, or a broken connection`,
        `${this.received} bytes`,
      );
  }

  private cutOff(): void {
    const { transport } = this.context;
    this.isExcused = transport.down || transport.storageFails || this.stalledLong || this.connection.signal.aborted;
    if (!this.isExcused) this.answer.operation.cutOffAt = now();
    this.finish(this.isExcused ? "left" : "cut off");
  }

  private fallSilent({ message }: Error): never {
    this.finish("left");
    throw new Late({
      requirement: this.ifBroken ?? this.rule,
      message: "a body neither goes on nor is cut off",
      expected: `${this.length} bytes, or a broken connection`,
      actual: `${this.received} bytes, and then ${message}`,
    });
  }

  private fail(...found: Parameters<typeof finding>): void {
    this.finish("left");
    this.context.steps.report([finding(...found)], this.answer.step);
  }

  private finish(end: Transferred["end"]): void {
    if (this.over) return;
    this.over = true;
    Object.assign(this.answer.transferred, { end, endedAt: now() });
    this.connection.abort();
  }
}
