import { differingFields, type Finding, finding, show } from "../../../spec/judges/finding.ts";
import type { CallExchange } from "../../../spec/judges/history.ts";
import { nodeCodec } from "../../../spec/judges/node-codec.ts";
import { judgePiece, type Range } from "../../../spec/judges/piece.ts";
import { judgeBlocks } from "../../../spec/judges/wire.ts";
import { MAX_BLOCK_BYTES, MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import type { Contents } from "./answer.ts";

function* judgeOpen({ input, data }: CallExchange, { handle, mediaType }: Contents): Iterable<Finding> {
  const expected = { lease_id: input.lease_id, ...handle, media_type: mediaType, max_range_bytes: MAX_RANGE_BYTES };
  yield* differingFields("open.result", data, expected);
  if (Number(data.read_block_bytes) > MAX_BLOCK_BYTES) {
    yield finding(
      "open.result",
      "read_block_bytes is too high",
      `at most ${MAX_BLOCK_BYTES}`,
      show(data.read_block_bytes),
    );
  }
}

function judgeBytes(bytes: Uint8Array, { offset, length }: Range, artifact: Contents): Finding[] {
  const expected = artifact.bytes.subarray(offset, offset + Math.min(length, bytes.length));
  if (expected.equals(bytes.subarray(0, expected.length))) return [];
  const at = expected.findIndex((byte, index) => byte !== bytes[index]);
  const hex = (from: Uint8Array): string => Buffer.from(from.subarray(at, at + 16)).toString("hex");
  const requirement = artifact.everDamaged ? "integrity.right-bytes" : "read.bytes";
  return [finding(requirement, `the bytes differ from offset ${offset + at} on`, hex(expected), hex(bytes))];
}

/** Judges the result of a lawful call by what the suite generated. For a read, it gives the bytes too. */
export function judgeResult(
  call: CallExchange,
  artifact: Contents,
  blockBytes?: number,
): { findings: Finding[]; bytes?: Uint8Array } {
  const { tool, input, data } = call;
  if (tool === "open_read") return { findings: [...judgeOpen(call, artifact)] };
  if (tool === "close_read") {
    const expected = {
      lease_id: input.lease_id,
      artifact_sha256: input.artifact_sha256,
      state: "closed",
      artifact_deleted: artifact.mayEnd && data.artifact_deleted === true,
    };
    return { findings: [...differingFields("close.result", data, expected)] };
  }
  const range = { offset: Number(input.offset), length: Number(input.length) };
  const { bytes, findings } = judgePiece(data, range, artifact.handle, nodeCodec);
  findings.push(...judgeBytes(bytes, range, artifact), ...judgeBlocks(data, artifact.size, blockBytes));
  if (tool === "read_range")
    return { bytes, findings: [...findings, ...differingFields("read.result", data, { lease_id: input.lease_id })] };
  return {
    bytes,
    findings: findings.map((it) => (it.requirement.startsWith("read.") ? { ...it, requirement: "peek.result" } : it)),
  };
}
