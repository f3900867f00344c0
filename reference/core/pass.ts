import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { MAX_BLOCK_BYTES } from "../../spec/limits.ts";
import type { Artifact } from "./artifacts.ts";
import { Refusal } from "./refusal.ts";

/** `bytes` is to be filled from the source, from `offset` on. */
export interface Slice {
  offset: number;
  bytes: Buffer;
}

/** Blocking reads take half the time of one await a block. Other calls get a turn after each MiB. */
const BLOCKS_PER_TURN = 16;
/** What open() says when nothing, a link or a socket stands in the file's place. */
const NO_SOURCE = new Set(["ENOENT", "ENOTDIR", "ELOOP", "ENXIO"]);

// Every pass can use it, since none yields between reading a block and being done with it.
const buffer = Buffer.allocUnsafe(MAX_BLOCK_BYTES);

/** One reading of an artifact's whole source. The slices come from the very blocks that are hashed. */
export class Pass {
  readCalls = 0;
  position = 0;
  readonly hash = createHash("sha256");
  /** The slices still to fill, the nearest last. */
  private readonly unfilled: Slice[];

  constructor(
    readonly path: string,
    readonly artifact: Artifact,
    readonly slices: Slice[],
  ) {
    this.unfilled = slices.toSorted((a, b) => b.offset - a.offset);
  }

  async run(): Promise<void> {
    const descriptor = this.open();
    try {
      this.checkFile(descriptor);
      // One block past the recorded length is enough to show that a file has grown.
      while (this.position <= this.artifact.byte_length) {
        const block = this.readBlock(descriptor);
        if (block.length === 0) break;
        this.take(block);
        if (this.readCalls % BLOCKS_PER_TURN === 0) await nextTurn();
      }
      this.verify();
    } finally {
      this.release(descriptor);
    }
  }

  open(): number {
    try {
      // Without O_NONBLOCK, opening a FIFO would wait for a writer.
      return openSync(this.path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    } catch (error) {
      if (!NO_SOURCE.has((error as NodeJS.ErrnoException).code ?? "")) throw error;
      throw new Refusal("source_unavailable", "The artifact's stored bytes are missing.");
    }
  }

  checkFile(descriptor: number): void {
    if (!fstatSync(descriptor).isFile()) throw new Refusal("source_unavailable", "The source is not a regular file.");
  }

  readBlock(descriptor: number): Buffer {
    this.readCalls += 1;
    return buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, this.position));
  }

  take(block: Buffer): void {
    const start = this.position;
    this.position += block.length;
    this.hash.update(block);
    const reached = this.unfilled.splice(this.unfilled.findLastIndex(({ offset }) => offset >= this.position) + 1);
    for (const slice of reached) {
      block.copy(slice.bytes, Math.max(start - slice.offset, 0), Math.max(slice.offset - start, 0));
      if (slice.offset + slice.bytes.length > this.position) this.unfilled.push(slice);
    }
  }

  verify(): void {
    if (this.position !== this.artifact.byte_length || this.hash.digest("hex") !== this.artifact.artifact_sha256) {
      throw new Refusal("integrity_failed", "The stored bytes differ from the artifact's record.");
    }
  }

  release(descriptor: number): void {
    closeSync(descriptor);
  }
}
