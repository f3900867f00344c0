import { hash } from "node:crypto";
import type { Codec } from "./piece.ts";

export const nodeCodec: Codec = {
  sha256: (bytes) => hash("sha256", bytes),
  decodeBase64(text) {
    // Node's decoder forgives any alphabet, padding and line breaks. Only strict text encodes back to itself.
    const bytes = Buffer.from(text, "base64");
    return { bytes, strict: bytes.toString("base64") === text };
  },
};
