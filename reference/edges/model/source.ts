import pLimit from "p-limit";
import type { Slice } from "../../core/pass.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Artifact, TakeBlock } from "../../core/storage.ts";
import type { Verifier } from "../../core/verifier.ts";
import { looksLikeText, SAMPLE_BYTES } from "./text.ts";

// These passes are not shared, so each needs a descriptor. Slow patterns wait apart, and hold up no read.
const QUEUES = { quick: pLimit(16), slow: pLimit(2) };

/** An artifact that the caller was admitted to. Each reading of it is a pass over the whole. */
export class Source {
  constructor(
    readonly artifact: Artifact,
    private readonly verifier: Verifier,
  ) {}

  /** What `reader` has seen is true, and is text, once this resolves. */
  async scanText(reader: TakeBlock, pace: keyof typeof QUEUES = "quick"): Promise<void> {
    const { byte_length, media_type } = this.artifact;
    const sample = { offset: 0, bytes: Buffer.alloc(Math.min(SAMPLE_BYTES, byte_length)) };
    await QUEUES[pace](() => this.pass(sample, reader));
    if (looksLikeText(sample.bytes)) return;
    throw new Refusal(
      "invalid_input",
      `This output is not UTF-8 text: it is ${byte_length} bytes of ${media_type}, so it has no lines to read or search. \
Produce it again as text, or give its handle to a program that can download it.`,
    );
  }

  whole(): Promise<Buffer> {
    return QUEUES.quick(async () => {
      const bytes = Buffer.allocUnsafe(this.artifact.byte_length);
      await this.pass({ offset: 0, bytes });
      return bytes;
    });
  }

  private async pass(slice: Slice, reader?: TakeBlock): Promise<void> {
    await this.verifier.pass(this.artifact, [slice], reader);
  }
}
