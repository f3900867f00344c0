import type { Fields } from "../../spec/judges/finding.ts";
import { judgePiece, type Range } from "../../spec/judges/piece.ts";
import { MAX_RANGE_BYTES } from "../../spec/limits.ts";
import type { Handle } from "../../spec/schemas/calls.ts";
import { portableCodec, type StreamingCodec } from "./codec.ts";
import { ClientError, hashMismatch } from "./errors.ts";
import { spanOf } from "./span.ts";

export interface KeptPiece {
  bytes: Uint8Array;
  /** A SHA-256 that ties these bytes to their place in their artifact. */
  seal: string;
}

/** Pieces by their number. It is not trusted: whatever it returns is checked again. A `Map` is one. */
export interface PieceStore {
  get(index: number): KeptPiece | undefined | Promise<KeptPiece | undefined>;
  set(index: number, piece: KeptPiece): unknown;
  clear(): unknown;
}

export interface PiecesOptions {
  /** The part of the artifact that is wanted, if not all. It is cut short at the artifact's end. */
  range?: Range;
  codec?: StreamingCodec;
}

export type Consumer = (chunks: AsyncIterable<Uint8Array>) => Promise<void>;

const encoder = new TextEncoder();

const drain: Consumer = async (chunks) => {
  for await (const _ of chunks);
};

/** What is known of one artifact. It has no state but the store's, so it resumes from any store, in any process. */
export class Pieces {
  readonly span: Range;
  readonly codec: StreamingCodec;

  constructor(
    readonly handle: Handle,
    readonly store: PieceStore,
    { range = { offset: 0, length: handle.byte_length }, codec = portableCodec }: PiecesOptions = {},
  ) {
    this.span = spanOf(range, handle);
    this.codec = codec;
  }

  /** Every piece's range, in order. */
  *ranges(): Generator<Range> {
    const end = this.span.offset + this.span.length;
    for (let { offset } = this.span; offset < end; offset += MAX_RANGE_BYTES) yield this.rangeAt(offset);
  }

  /** The ranges still to ask for: those never kept, and those damaged since. */
  async *missing(): AsyncGenerator<Range> {
    for (const range of this.ranges()) if (!(await this.kept(range))) yield range;
  }

  /** Checks the result of reading one of `ranges()`, and keeps it. Returns false for a repeat; throws for a bad one. */
  async accept(range: Range, result: Fields): Promise<boolean> {
    const { bytes, findings } = judgePiece(result, range, this.handle, this.codec);
    for (const { message, expected, actual } of findings) {
      throw new ClientError("bad_answer", `at offset ${range.offset}, ${message}: ${actual}, not ${expected}`);
    }
    if (await this.kept(range)) return false;
    await this.store.set(this.indexOf(range), { bytes, seal: this.seal(range, String(result.range_sha256)) });
    return true;
  }

  /** Cuts the bytes from a piece's start on into pieces, and keeps those. Only `verify` can tell whether they are right. */
  keeperFrom(offset: number): (chunk: Uint8Array) => Promise<void> {
    let range = this.rangeAt(offset);
    let bytes = new Uint8Array(range.length);
    let filled = 0;
    return async (chunk) => {
      for (let at = 0; at < chunk.length && range.length > 0; ) {
        const part = chunk.subarray(at, at + range.length - filled);
        bytes.set(part, filled);
        at += part.length;
        filled += part.length;
        if (filled < range.length) return;
        await this.store.set(this.indexOf(range), { bytes, seal: this.seal(range, this.codec.sha256(bytes)) });
        range = this.rangeAt(range.offset + range.length);
        bytes = new Uint8Array(range.length);
        filled = 0;
      }
    };
  }

  /** Whether the pieces make up the artifact. `consume` reads them on the way, and must discard all if that throws. */
  async verify(consume: Consumer = drain): Promise<boolean> {
    try {
      await consume(this.bytes());
      return true;
    } catch (error) {
      if (error instanceof ClientError && error.code === "hash_mismatch") return false;
      throw error;
    }
  }

  /** The pieces in order, each checked again, and at the end the whole. A part of an artifact has no recorded hash. */
  async *bytes(): AsyncGenerator<Uint8Array> {
    const whole = this.codec.hasher();
    for (const range of this.ranges()) {
      const bytes = await this.kept(range);
      if (!bytes) throw new Error(`The kept piece at offset ${range.offset} is missing or damaged. Fetch again.`);
      whole.update(bytes);
      yield bytes;
    }
    if (this.span.length === this.handle.byte_length && whole.hex() !== this.handle.artifact_sha256)
      throw hashMismatch();
  }

  async kept(range: Range): Promise<Uint8Array | undefined> {
    const piece = await this.store.get(this.indexOf(range));
    if (piece?.bytes.length !== range.length) return undefined;
    return piece.seal === this.seal(range, this.codec.sha256(piece.bytes)) ? piece.bytes : undefined;
  }

  seal({ offset }: Range, rangeSha256: string): string {
    return this.codec.sha256(encoder.encode(`${this.handle.artifact_sha256} ${offset} ${rangeSha256}`));
  }

  private rangeAt(offset: number): Range {
    return { offset, length: Math.min(MAX_RANGE_BYTES, this.span.offset + this.span.length - offset) };
  }

  private indexOf({ offset, length }: Range): number {
    const index = (offset - this.span.offset) / MAX_RANGE_BYTES;
    if (Number.isInteger(index) && index >= 0 && length > 0 && length === this.rangeAt(offset).length) return index;
    throw new RangeError(`Offset ${offset} with length ${length} is not one of the pieces.`);
  }
}
