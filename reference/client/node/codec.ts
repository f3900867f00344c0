import { createHash } from "node:crypto";
import { nodeCodec as pieceCodec } from "../../../spec/judges/node-codec.ts";
import type { StreamingCodec } from "../codec.ts";

export const nodeCodec: StreamingCodec = {
  ...pieceCodec,
  async sha256OfAll(chunks) {
    const whole = createHash("sha256");
    for await (const chunk of chunks) whole.update(chunk);
    return whole.digest("hex");
  },
};
