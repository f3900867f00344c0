import { concatBytes } from "@noble/hashes/utils.js";
import type { Handle } from "../schemas/calls.ts";
import type { Delivery, Trace } from "../schemas/evidence.ts";
import { type Finding, finding } from "./finding.ts";
import { judgeParity } from "./parity.ts";
import { judgePiece } from "./piece.ts";
import { portableCodec } from "./portable-codec.ts";

export type Piece = Extract<Delivery, { kind: "piece" }>;

export interface JudgedPiece extends Piece {
  /** Its range was delivered before. */
  duplicate: boolean;
  /** Why it is refused. A piece with none is kept. */
  findings: Finding[];
}

export interface Judgement {
  deliveries: (JudgedPiece | Exclude<Delivery, Piece>)[];
  /** The record that the pieces must add up to. There is none where there is no piece. */
  artifact?: Handle;
  /** How many different ranges were kept. */
  kept: number;
  /** The hash of the kept pieces in order, if they leave no gap. */
  sha256?: string;
  /** What is wrong with the pieces, or else with the whole. */
  byteFindings: Finding[];
  ledgerFindings: Finding[];
}

type Kept = Map<number, { bytes: Uint8Array; hash: unknown }>;

/** The kept pieces from the artifact's start up to the first gap. */
function joined(kept: Kept): Uint8Array {
  const parts: Uint8Array[] = [];
  let offset = 0;
  for (let next = kept.get(0); next?.bytes.length; next = kept.get(offset)) {
    parts.push(next.bytes);
    offset += next.bytes.length;
  }
  return concatBytes(...parts);
}

function judgeWhole(kept: Kept, { byte_length, artifact_sha256 }: Handle): { sha256?: string; findings: Finding[] } {
  const bytes = joined(kept);
  if (bytes.length !== byte_length) {
    const message = `the pieces leave a gap at offset ${bytes.length}`;
    return { findings: [finding("read.bytes", message, `${byte_length} bytes`, `${bytes.length} bytes`)] };
  }
  const hash = portableCodec.sha256(bytes);
  const wrong = finding("read.bytes", "the complete SHA-256 is wrong", artifact_sha256, hash);
  return { sha256: hash, findings: hash === artifact_sha256 ? [] : [wrong] };
}

/** Judges a retained trace of one artifact, read in ranges that do not overlap, as a careful client would. */
export function judgeScenario(trace: Trace): Judgement {
  const artifact = trace.deliveries.find((delivery) => delivery.kind === "piece")?.artifact;
  const kept: Kept = new Map();
  const delivered = new Set<number>();
  const pieceFindings: Finding[] = [];

  const deliveries = trace.deliveries.map((delivery) => {
    if (delivery.kind !== "piece") return delivery;
    const { offset, result } = delivery;
    const { bytes, findings } = judgePiece(result, delivery, artifact ?? delivery.artifact, portableCodec);
    const earlier = kept.get(offset);
    if (findings.length === 0 && earlier && earlier.hash !== result.range_sha256) {
      const [before, now] = [String(earlier.hash), String(result.range_sha256)];
      findings.push(finding("read.bytes", "the bytes differ from an earlier delivery of that range", before, now));
    }
    if (findings.length === 0) kept.set(offset, { bytes, hash: result.range_sha256 });
    pieceFindings.push(...findings.map((it) => ({ ...it, message: `at offset ${offset}, ${it.message}` })));
    const duplicate = delivered.has(offset);
    delivered.add(offset);
    return { ...delivery, duplicate, findings };
  });

  const whole = artifact
    ? judgeWhole(kept, artifact)
    : { findings: [finding("read.bytes", "no piece was delivered", "pieces", "none")] };
  return {
    deliveries,
    artifact,
    kept: kept.size,
    sha256: whole.sha256,
    byteFindings: pieceFindings.length > 0 ? pieceFindings : whole.findings,
    ledgerFindings: judgeParity(trace.ledgers),
  };
}
