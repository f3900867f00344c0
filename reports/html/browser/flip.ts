import { portableCodec } from "../../../spec/judges/portable-codec.ts";
import type { Piece } from "../../../spec/judges/scenario.ts";

/** The piece with its middle byte inverted. With `forge`, its own hash is made to fit. */
export function flipped(piece: Piece, forge: boolean): Piece {
  const { bytes } = portableCodec.decodeBase64(String(piece.result.data_base64));
  const changed = bytes.map((byte, index) => (index === bytes.length >> 1 ? ~byte : byte));
  const data_base64 = btoa(Array.from(changed, (byte) => String.fromCharCode(byte)).join(""));
  const range_sha256 = forge ? portableCodec.sha256(changed) : piece.result.range_sha256;
  return { ...piece, result: { ...piece.result, data_base64, range_sha256 } };
}
