import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Codec } from "../../spec/judges/piece.ts";

export interface StreamingCodec extends Codec {
  /** A SHA-256 that is fed chunk by chunk. */
  hasher(): { update(chunk: Uint8Array): unknown; hex(): string };
}

/** Works anywhere. WebCrypto would not do: it hashes only what is in memory at once. */
export const portableCodec: StreamingCodec = {
  sha256: (bytes) => bytesToHex(sha256(bytes)),

  hasher() {
    const whole = sha256.create();
    return { update: (chunk) => whole.update(chunk), hex: () => bytesToHex(whole.digest()) };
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
