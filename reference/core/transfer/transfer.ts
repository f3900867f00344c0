import { admitRead, ownArtifactId } from "../admission.ts";
import type { Services } from "../core.ts";
import { newRun, type Run } from "../ledger.ts";
import { Interruption, Refusal } from "../refusal.ts";
import type { Outcome } from "../runner.ts";
import type { Artifact, Caller, Facts, Lookup, Reading, Span } from "../storage.ts";
import { BLOCK_BYTES, BlockTags } from "./tags.ts";

/** A pass takes about a quarter of a millisecond for this many bytes. */
const PASS_BYTES_PER_TURN = 256 * 1024;
const PROGRESS_MS = 5_000;
const NOTHING = Buffer.alloc(0);

/** The edge's side of a transfer. */
export interface Receiver {
  /** Resolves, and `isGone` is true, once the reader has left or was cut off. */
  gone: Promise<void>;
  isGone: boolean;
  /** The part to send, or nothing if the answer has no content and so needs no pass. */
  select(artifact: Artifact, runId: string): Span | undefined;
  /** The block is lent until this resolves, which it also does when the reader has gone. */
  send(block: Buffer): Promise<void>;
  cut(): void;
}

/** One download: a pass checks the source and notes its blocks, and each is checked again just before it is sent. */
export class Transfer {
  readonly run: Run;
  readonly lookup: Lookup;
  sent = 0;

  constructor(
    readonly services: Services,
    caller: Caller,
    lease_id: string,
    readonly receiver: Receiver,
  ) {
    this.run = { ...newRun(caller, "transfer"), lease_id };
    this.lookup = { caller, lease_id };
  }

  /** The last block is held back until the run's last event is stored. */
  async perform(): Promise<Outcome<{ last: Buffer }>> {
    const { records, runner } = this.services;
    const facts = await records.lookUp(this.lookup);
    // Its `started` names the artifact too, since bytes may have gone out when a crash cuts it off.
    this.run.artifact_id = ownArtifactId(this.lookup.caller, facts);
    const outcome = await runner.track(this.run, async () => ({ last: await this.sendAllButLast(this.admit(facts)) }));
    if ("data" in outcome) await this.receiver.send(outcome.data.last);
    return outcome;
  }

  admit(facts: Facts): Artifact {
    return admitRead(this.lookup.caller, undefined, facts);
  }

  async recheck(): Promise<void> {
    this.admit(await this.services.access.lookUpAgain(this.lookup));
  }

  async sendAllButLast(artifact: Artifact): Promise<Buffer> {
    const span = this.receiver.select(artifact, this.run.run_id);
    Object.assign(this.run, span ?? { offset: 0, length: 0 });
    if (!span) return NOTHING;
    try {
      const tags = await this.verify(artifact, span);
      await Promise.race([this.services.verifier.afterPass?.(artifact.artifact_id), this.receiver.gone]);
      return await this.sendBlocks(artifact, tags);
    } catch (error) {
      // The run's end is tried next, and reports a ledger that cannot be written.
      if (this.sent > 0) await this.report(span).catch(() => {});
      throw await this.services.access.explain(error, this.lookup.caller, artifact);
    }
  }

  async verify(artifact: Artifact, span: Span): Promise<BlockTags> {
    const tags = new BlockTags(span);
    let sinceTurn = 0;
    await this.services.verifier.pass(artifact, [], (block) => {
      tags.note(block);
      sinceTurn += block.length;
      if (sinceTurn < PASS_BYTES_PER_TURN) return true;
      sinceTurn = 0;
      return this.turn().then(() => true);
    });
    return tags;
  }

  async sendBlocks(artifact: Artifact, tags: BlockTags): Promise<Buffer> {
    const { span } = tags;
    const buffer = Buffer.allocUnsafe(Math.min(BLOCK_BYTES, span.length));
    const reading = this.services.blobs.read(artifact, span);
    try {
      for (let index = 0, reportedAt = performance.now(); ; index++) {
        await this.turn();
        await this.recheck();
        const block = buffer.subarray(0, span.length - this.sent);
        if (block.length > 0) await this.fill(block, reading, tags, index);
        if (this.sent + block.length === span.length) return block;
        await this.receiver.send(block);
        this.sent += block.length;
        if (performance.now() - reportedAt < PROGRESS_MS) continue;
        await this.report(span);
        reportedAt = performance.now();
      }
    } finally {
      reading.close();
    }
  }

  async fill(block: Buffer, reading: Reading, tags: BlockTags, index: number): Promise<void> {
    if ((await reading.fill(block)) < block.length || !tags.matches(index, block)) {
      throw new Refusal("integrity_failed", "The stored bytes changed after they were checked.");
    }
  }

  /** Progress counts the bytes that were handed to the connection. */
  report({ length }: Span): Promise<void> {
    return this.services.ledger.record(this.run, {
      stage: "updated",
      progress: { completed: this.sent, total: length },
    });
  }

  async turn(): Promise<void> {
    await this.services.transfers.turn();
    if (this.receiver.isGone) throw new Interruption();
  }
}
