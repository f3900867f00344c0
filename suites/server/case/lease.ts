import type { Fields } from "../../../spec/judges/finding.ts";
import type { RequestFields } from "../../../spec/judges/http/exchange.ts";
import type { Range } from "../../../spec/judges/piece.ts";
import type { Tool } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Answer, Sender, Sending, TransferAsking } from "../history/answer.ts";
import type { TransferAnswer } from "../history/transfer.ts";
import { earliestEnd, latestEnd } from "../model/lease-end.ts";
import type { Artifact } from "./artifact.ts";
import { assume, expectServed, expectSuccess } from "./expect.ts";
import type { CaseScope } from "./scope.ts";

const FIRST_BYTES: Range = { offset: 0, length: 16 };

/** A lease id with the artifact and lifetime that go with it, in the hands of one caller. It need not be open. */
export class LeaseHandle<Holder extends Sender & { context: CaseScope }> {
  /** The open that created it. */
  opened?: Answer;

  constructor(
    readonly caller: Holder,
    readonly name: string,
    readonly id: string,
    readonly artifact: Artifact,
    readonly ttlSeconds: number,
  ) {}

  /** The same lease in another's hands. */
  by(caller: Holder): LeaseHandle<Holder> {
    return Object.assign(new LeaseHandle(caller, this.name, this.id, this.artifact, this.ttlSeconds), {
      opened: this.opened,
    });
  }

  /** The same id with other parameters. */
  with({
    artifact = this.artifact,
    ttlSeconds = this.ttlSeconds,
  }: {
    artifact?: Artifact;
    ttlSeconds?: number;
  }): LeaseHandle<Holder> {
    return new LeaseHandle(this.caller, this.name, this.id, artifact, ttlSeconds);
  }

  /** A call answered before this time was made on a lease that had not expired. */
  get earliestEnd(): number {
    return earliestEnd(this.opened?.firstSentAt ?? Number.NaN, this.ttlSeconds);
  }

  /** A call sent after this time is made on a lease that has expired. */
  get latestEnd(): number {
    return latestEnd(this.opened?.answeredAt ?? Number.NaN, this.ttlSeconds);
  }

  /** The lawful input of any of the four calls. */
  input(tool: Tool, range = FIRST_BYTES): Fields {
    const { handle, sha256 } = this.artifact;
    const pins = { schema_version: 1, lease_id: this.id, artifact_sha256: sha256 };
    if (tool === "open_read") return { ...pins, ...handle, ttl_seconds: this.ttlSeconds };
    if (tool === "peek") return { schema_version: 1, ...handle, ...range };
    return tool === "read_range" ? { ...pins, ...range } : pins;
  }

  call(tool: Tool, range = FIRST_BYTES, sending?: Sending): Promise<Answer> {
    const { artifact, name } = this;
    const bytes = `offset ${range.offset}, length ${range.length}`;
    const labels = {
      open_read: `${name} on ${artifact.name} for ${this.ttlSeconds} s`,
      read_range: `${name}, ${bytes}`,
      close_read: name,
      peek: `${artifact.name}, ${bytes}`,
    };
    const blockBytes = tool === "read_range" ? this.opened?.data.read_block_bytes : undefined;
    return this.caller.context.recorder.call(this.caller, {
      ...sending,
      tool,
      input: this.input(tool, range),
      label: labels[tool],
      artifact,
      blockBytes: typeof blockBytes === "number" ? blockBytes : undefined,
    });
  }

  /** Resolves once the answer's head has come. Its reader then stalls, until the body is read. */
  beginTransfer(headers?: RequestFields, asking?: Partial<TransferAsking>): Promise<TransferAnswer> {
    const { id, name, artifact, caller } = this;
    return caller.context.recorder.transfer(caller, { ...asking, leaseId: id, label: name, artifact, headers });
  }

  async transfer(headers?: RequestFields, asking?: Partial<TransferAsking>): Promise<TransferAnswer> {
    const answer = await this.beginTransfer(headers, asking);
    await answer.body?.read();
    return answer;
  }

  open(change?: Fields): Promise<Answer> {
    return this.call("open_read", undefined, { change });
  }

  read(range?: Range, change?: Fields): Promise<Answer> {
    return this.call("read_range", range, { change });
  }

  close(change?: Fields): Promise<Answer> {
    return this.call("close_read", undefined, { change });
  }

  // The three below are for set-up: each fails the basic requirement of its call if that is refused.

  async mustOpen(requirement: RequirementId = "open.result"): Promise<this> {
    this.opened = await this.open();
    // A short lease can be over before a slow open has been answered, or tried again.
    assume(
      this.opened.outcome !== "scope_denied" || this.opened.answeredAt < this.earliestEnd,
      "an open took longer than its ttl: try --time-scale",
    );
    expectSuccess(this.opened, requirement);
    return this;
  }

  async mustRead(range?: Range): Promise<Answer> {
    const read = await this.read(range);
    expectServed(read);
    return read;
  }

  async mustClose(): Promise<void> {
    expectSuccess(await this.close(), "close.result");
  }
}
