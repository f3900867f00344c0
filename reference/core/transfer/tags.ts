import { type CipherGCM, createCipheriv, randomBytes } from "node:crypto";
import { TRANSFER_RECHECK_BYTES } from "../../../spec/limits.ts";
import type { Span } from "../storage.ts";

export const BLOCK_BYTES = TRANSFER_RECHECK_BYTES;
const TAG_BYTES = 16;
const NONCE_BYTES = 12;

/**
 * A tag for each block of a span, noted from the very bytes that a pass hashes, so that a second reading can be held to
 * them. A tag is a GMAC, which takes a quarter of SHA-256's time. Its key is new for each transfer, and neither key nor
 * tags leave the process, so any changed block, even a crafted one, passes with a chance below 2^-110.
 */
export class BlockTags {
  private readonly key = randomBytes(32);
  private readonly tags: Buffer;
  private position = 0;
  private unfinished?: CipherGCM;

  constructor(readonly span: Span) {
    this.tags = Buffer.alloc(Math.ceil(span.length / BLOCK_BYTES) * TAG_BYTES);
  }

  /** Takes the whole source in order, cut anywhere. */
  note(bytes: Buffer): void {
    const start = this.position - this.span.offset;
    this.position += bytes.length;
    const end = Math.min(start + bytes.length, this.span.length);
    for (let at = Math.max(start, 0); at < end; ) {
      const index = Math.floor(at / BLOCK_BYTES);
      const blockEnd = Math.min((index + 1) * BLOCK_BYTES, this.span.length);
      this.unfinished ??= this.begin(index);
      this.unfinished.setAAD(bytes.subarray(at - start, Math.min(blockEnd, end) - start));
      at = blockEnd;
      if (blockEnd > end) break;
      finish(this.unfinished).copy(this.tags, index * TAG_BYTES);
      this.unfinished = undefined;
    }
  }

  matches(index: number, block: Buffer): boolean {
    const noted = this.tags.subarray(index * TAG_BYTES, (index + 1) * TAG_BYTES);
    return finish(this.begin(index).setAAD(block)).equals(noted);
  }

  private begin(index: number): CipherGCM {
    const nonce = Buffer.alloc(NONCE_BYTES);
    nonce.writeUInt32BE(index);
    return createCipheriv("aes-256-gcm", this.key, nonce);
  }
}

function finish(cipher: CipherGCM): Buffer {
  cipher.final();
  return cipher.getAuthTag();
}
