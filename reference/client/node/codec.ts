import { createHash } from "node:crypto";
import { nodeCodec as pieceCodec } from "../../../spec/judges/node-codec.ts";
import type { StreamingCodec } from "../codec.ts";

export const nodeCodec: StreamingCodec = {
  ...pieceCodec,
  hasher() {
    const whole = createHash("sha256");
    return { update: (chunk) => whole.update(chunk), hex: () => whole.digest("hex") };
  },
};
