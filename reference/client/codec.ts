import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Codec } from "../../spec/judges/piece.ts";

export interface StreamingCodec extends Codec {
  /** The SHA-256 of all the chunks, without holding them. */
  sha256OfAll(chunks: AsyncIterable<Uint8Array>): Promise<string>;
}

/** Works anywhere. WebCrypto would not do: it hashes only what is in memory at once. */
export const portableCodec: StreamingCodec = {
  sha256: (bytes) => bytesToHex(sha256(bytes)),

  async sha256OfAll(chunks) {
    const hash = sha256.create();
    for await (const chunk of chunks) hash.update(chunk);
    return bytesToHex(hash.digest());
  },

  decodeBase64(text) {
    try {
      const binary = atob(text);
      return {
        bytes: new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i)),
        strict: btoa(binary) === text,
      };
    } catch {
      return { bytes: new Uint8Array(), strict: false };
    }
  },
};
