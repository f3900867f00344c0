import { close, readSync } from "node:fs";
import type { Reading } from "../../core/storage.ts";
import type { FileScan } from "./scan.ts";

/** Reads a file on from an offset. A pass has just read it, so the reads come from the page cache and may block. */
export class FileReading implements Reading {
  private descriptor?: number;

  constructor(
    readonly source: FileScan,
    public position: number,
  ) {}

  async fill(buffer: Buffer): Promise<number> {
    if (this.descriptor === undefined) {
      this.descriptor = this.source.open();
      this.source.checkFile(this.descriptor);
    }
    let filled = 0;
    for (let count = -1; count !== 0 && filled < buffer.length; filled += count) {
      count = readSync(this.descriptor, buffer, filled, buffer.length - filled, this.position + filled);
    }
    this.position += filled;
    return filled;
  }

  /** On another thread, since the last close of a deleted file frees all its blocks. */
  close(): void {
    if (this.descriptor !== undefined) close(this.descriptor, () => {});
  }
}
