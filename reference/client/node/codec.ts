import { createHash, hash } from "node:crypto";
import type { StreamingCodec } from "../codec.ts";

export const nodeCodec: StreamingCodec = {
  sha256: (bytes) => hash("sha256", bytes),

  async sha256OfAll(chunks) {
    const whole = createHash("sha256");
    for await (const chunk of chunks) whole.update(chunk);
    return whole.digest("hex");
  },

  decodeBase64(text) {
    const bytes = Buffer.from(text, "base64");
    return { bytes, strict: bytes.toString("base64") === text };
  },
};
