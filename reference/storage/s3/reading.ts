import type { Readable } from "node:stream";
import type { Reading } from "../../core/storage.ts";

/** Reads an object on from an offset. S3 drops a download that a slow reader leaves idle, so that one is asked for again. */
export class S3Reading implements Reading {
  private download?: { body: Readable; chunks: AsyncIterator<Buffer>; from: number };
  private rest: Buffer = Buffer.alloc(0);

  /** `open` gives nothing if the object ends before that offset. */
  constructor(
    private readonly open: (offset: number) => Promise<Readable | undefined>,
    private position: number,
    private readonly silenceMs: number,
  ) {}

  async fill(buffer: Buffer): Promise<number> {
    let filled = 0;
    while (filled < buffer.length) {
      const chunk = this.rest.length > 0 ? this.rest : await this.next();
      if (!chunk) break;
      const count = chunk.copy(buffer, filled);
      this.rest = chunk.subarray(count);
      filled += count;
      this.position += count;
    }
    return filled;
  }

  close(): void {
    this.download?.body.destroy();
    this.download = undefined;
  }

  private async next(): Promise<Buffer | undefined> {
    if (!this.download) {
      const body = await this.open(this.position);
      if (!body) return undefined;
      this.download = { body, chunks: body[Symbol.asyncIterator](), from: this.position };
    }
    const { body, chunks, from } = this.download;
    const silence = setTimeout(() => body.destroy(new Error("S3 fell silent within an object.")), this.silenceMs);
    try {
      return (await chunks.next()).value;
    } catch (error) {
      if (this.position === from) throw error;
    } finally {
      clearTimeout(silence);
    }
    this.close();
    return this.next();
  }
}
