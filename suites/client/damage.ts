import { chmodSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const DAMAGES = ["a changed byte", "files cut short", "a removed file", "files overwritten"] as const;
export type Damage = (typeof DAMAGES)[number];

const NEEDLE_BYTES = 12;
// No multiple of 3, so that needles meet base64 in each of its alignments.
const NEEDLE_STEP = 61;

interface KeptFile {
  path: string;
  bytes: Buffer;
}

function filesUnder(directory: string): KeptFile[] {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => ({ path, bytes: readFileSync(path) }))
    .filter(({ bytes }) => bytes.length > 0)
    .sort((a, b) => b.bytes.length - a.bytes.length);
}

/** Leaves the file's mode and times as they were. */
function rewrite(path: string, bytes: Uint8Array): void {
  const { mode, atimeMs, mtimeMs } = statSync(path);
  chmodSync(path, 0o600);
  writeFileSync(path, bytes);
  chmodSync(path, mode);
  utimesSync(path, atimeMs / 1000, mtimeMs / 1000);
}

/** Changes a byte of the artifact wherever it is kept as it is, in base64 or in hex. What holds it stays well-formed. */
function changeKeptByte(files: KeptFile[], artifact: Buffer, from: number): boolean {
  for (let step = 0; step < artifact.length; step += NEEDLE_STEP) {
    const start = (from + step) % (artifact.length - NEEDLE_BYTES);
    const raw = artifact.subarray(start, start + NEEDLE_BYTES);
    const needles = [raw, Buffer.from(raw.toString("base64")), Buffer.from(raw.toString("hex"))];
    const hits = files.flatMap((file) =>
      needles.map((needle) => ({ ...file, at: file.bytes.indexOf(needle) })).filter(({ at }) => at >= 0),
    );
    // Both are digits of base64 and of hex.
    for (const { path, bytes, at } of hits) rewrite(path, bytes.fill(bytes[at] === 0x61 ? "b" : "a", at, at + 1));
    if (hits.length > 0) return true;
  }
  return false;
}

/**
 * Damages what a client kept, whatever its layout, and tells what was hit: `pieces` alone, or `anything`, such as an
 * index or a database's own structure. The search for a kept byte begins at `from`.
 */
export function damage(
  directory: string,
  kind: Damage,
  artifact: Buffer,
  from: number,
): "pieces" | "anything" | undefined {
  const files = filesUnder(directory);
  if (files.length === 0) return undefined;
  if (kind === "a changed byte" && changeKeptByte(files, artifact, from)) return "pieces";

  const pieces = files.filter(({ bytes }) => bytes.length >= NEEDLE_BYTES && artifact.includes(bytes));
  const onPieces = pieces.length > 0 && kind !== "files overwritten";
  const victims = onPieces ? pieces : files;
  for (const { path, bytes } of kind === "a removed file" ? victims.slice(0, 1) : victims) {
    const middle = bytes.length >> 1;
    if (kind === "a removed file") rmSync(path);
    else if (kind === "files cut short") rewrite(path, bytes.subarray(0, middle));
    else rewrite(path, bytes.fill(~(bytes[middle] ?? 0), middle, kind === "a changed byte" ? middle + 1 : undefined));
  }
  return onPieces ? "pieces" : "anything";
}
