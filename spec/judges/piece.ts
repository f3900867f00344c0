import type { Handle } from "../schemas/calls.ts";
import { differingFields, type Fields, type Finding, finding, show } from "./finding.ts";

export interface Range {
  offset: number;
  length: number;
}

/** Node and browsers each have their own quick way to do these. */
export interface Codec {
  sha256(bytes: Uint8Array): string;
  /** The bytes, and whether the text was strict base64. */
  decodeBase64(text: string): { bytes: Uint8Array; strict: boolean };
}

/** Judges the result of a read by what was asked for, without knowing the artifact's bytes. */
export function judgePiece(
  result: Fields,
  { offset, length }: Range,
  { artifact_id, artifact_sha256, byte_length }: Handle,
  codec: Codec,
): { bytes: Uint8Array; findings: Finding[] } {
  const text = result.data_base64;
  const { bytes, strict } = codec.decodeBase64(typeof text === "string" ? text : "");
  const returned_length = Math.min(length, byte_length - offset);
  const record = { artifact_id, artifact_sha256, byte_length, verified_byte_length: byte_length };
  const findings = [
    ...differingFields("read.result", result, { ...record, offset, requested_length: length }),
    ...differingFields("read.length", result, { returned_length }),
    ...differingFields("read.range-hash", result, { range_sha256: codec.sha256(bytes) }),
    ...differingFields("read.end-flag", result, { range_ends_at_eof: offset + returned_length === byte_length }),
  ];
  if (!strict) {
    findings.push(finding("wire.base64", "data_base64 is not strict base64", "standard, padded, unbroken", show(text)));
  }
  if (bytes.length !== returned_length) {
    findings.push(
      finding("read.length", "data_base64 has the wrong length", `${returned_length} bytes`, `${bytes.length} bytes`),
    );
  }
  return { bytes, findings };
}
