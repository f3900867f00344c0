import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Codec } from "./piece.ts";

/** Runs the same in Node and in a page opened from disk. */
export const portableCodec: Codec = {
  sha256: (bytes) => bytesToHex(sha256(bytes)),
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
