import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Codec } from "../../spec/judges/piece.ts";
import { portableCodec as pieceCodec } from "../../spec/judges/portable-codec.ts";

export interface StreamingCodec extends Codec {
  /** A SHA-256 that is fed chunk by chunk. */
  hasher(): { update(chunk: Uint8Array): unknown; hex(): string };
}

/** Works anywhere. WebCrypto would not do: it hashes only what is in memory at once. */
export const portableCodec: StreamingCodec = {
  ...pieceCodec,
  hasher() {
    const whole = sha256.create();
    return { update: (chunk) => whole.update(chunk), hex: () => bytesToHex(whole.digest()) };
  },
};
