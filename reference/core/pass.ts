import { createHash } from "node:crypto";
import { Refusal } from "./refusal.ts";
import type { Artifact } from "./storage.ts";

/** `bytes` is to be filled from the source, from `offset` on. */
export interface Slice {
  offset: number;
  bytes: Buffer;
}

/** The check of an artifact's whole source, as it goes by. The slices come from the very blocks that are hashed. */
export class Pass {
  position = 0;
  private readonly hash = createHash("sha256");
  /** The slices still to fill, the nearest last. */
  private readonly unfilled: Slice[];

  constructor(
    readonly artifact: Artifact,
    readonly slices: Slice[],
  ) {
    this.unfilled = slices.toSorted((a, b) => b.offset - a.offset);
  }

  /** Says whether to go on: one block past the recorded length is enough to show that a source has grown. */
  take(block: Buffer): boolean {
    const start = this.position;
    this.position += block.length;
    this.hash.update(block);
    const reached = this.unfilled.splice(this.unfilled.findLastIndex(({ offset }) => offset >= this.position) + 1);
    for (const slice of reached) {
      block.copy(slice.bytes, Math.max(start - slice.offset, 0), Math.max(slice.offset - start, 0));
      if (slice.offset + slice.bytes.length > this.position) this.unfilled.push(slice);
    }
    return this.position <= this.artifact.byte_length;
  }

  verify(): void {
    if (this.position !== this.artifact.byte_length || this.hash.digest("hex") !== this.artifact.artifact_sha256) {
      throw new Refusal("integrity_failed", "The stored bytes differ from the artifact's record.");
    }
  }
}
