import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { MAX_BLOCK_BYTES } from "../../../spec/limits.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Artifact, TakeBlock } from "../../core/storage.ts";

/** Blocking reads take half the time of one await a block. Other calls get a turn after each MiB. */
const BLOCKS_PER_TURN = 16;
/** What open() says when nothing, a link or a socket stands in the file's place. */
const NO_SOURCE = new Set(["ENOENT", "ENOTDIR", "ELOOP", "ENXIO"]);

// Every scan can use it, since a block is lent only until its taker yields.
const buffer = Buffer.allocUnsafe(MAX_BLOCK_BYTES);

/** One reading of an artifact's file, from its start. */
export class FileScan {
  readCalls = 0;
  position = 0;

  constructor(
    readonly path: string,
    readonly artifact: Artifact,
  ) {}

  async run(take: TakeBlock): Promise<number> {
    const descriptor = this.open();
    try {
      this.checkFile(descriptor);
      for (;;) {
        const block = this.readBlock(descriptor);
        this.position += block.length;
        const goesOn = block.length > 0 && take(block);
        if (goesOn !== true && !(goesOn && (await goesOn))) return this.readCalls;
        if (this.readCalls % BLOCKS_PER_TURN === 0) await nextTurn();
      }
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

  release(descriptor: number): void {
    closeSync(descriptor);
  }
}
