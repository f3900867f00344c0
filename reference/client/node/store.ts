import {
  closeSync,
  constants,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import type { KeptPiece, PieceStore } from "../pieces.ts";

/** It stands in the file's name, where damage to the contents cannot pass for a newer version. */
const VERSION = 1;
const KEPT_FOR_MS = 7 * 24 * 3_600_000;

// A slot is the seal, the length in two bytes, and the piece.
const LENGTH_AT = 32;
const BYTES_AT = 34;
const SLOT_BYTES = BYTES_AT + MAX_RANGE_BYTES;
// Every store can use it, since none yields while it does.
const slot = Buffer.alloc(SLOT_BYTES);

/**
 * One file with a slot for each piece. A piece is with the system before `set` returns, so it outlives SIGKILL. Nothing
 * is synced or locked: a torn piece fails its seal and is read again, and two processes write the same bytes.
 */
export class FileStore implements PieceStore {
  readonly path: string;
  private readonly descriptor: number;

  /** `key` names the content. The directory is for such files alone: those unwritten for a week are removed. */
  constructor(directory: string, key: string) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    this.path = join(directory, `${key}.pieces-v${VERSION}`);
    for (const name of readdirSync(directory)) this.tidy(join(directory, name));
    this.descriptor = openSync(this.path, constants.O_RDWR | constants.O_CREAT, 0o600);
  }

  get(index: number): KeptPiece | undefined {
    const end = readSync(this.descriptor, slot, 0, SLOT_BYTES, index * SLOT_BYTES);
    if (end < BYTES_AT) return undefined;
    const bytes = Buffer.from(slot.subarray(BYTES_AT, Math.min(end, BYTES_AT + slot.readUInt16BE(LENGTH_AT))));
    return { seal: slot.toString("hex", 0, LENGTH_AT), bytes };
  }

  set(index: number, { seal, bytes }: KeptPiece): void {
    slot.write(seal, "hex");
    slot.writeUInt16BE(bytes.length, LENGTH_AT);
    slot.set(bytes, BYTES_AT);
    for (let done = 0, end = BYTES_AT + bytes.length; done < end; ) {
      done += writeSync(this.descriptor, slot, done, end - done, index * SLOT_BYTES + done);
    }
  }

  clear(): void {
    ftruncateSync(this.descriptor);
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private tidy(path: string): void {
    const version = Number(/\.pieces-v(\d+)$/.exec(path)?.[1]);
    if (version > VERSION)
      throw new Error(`${path} holds pieces of version ${version}, which needs a newer rangecheck.`);
    if (version !== VERSION || path === this.path) return;
    const writtenAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - writtenAt > KEPT_FOR_MS) rmSync(path, { force: true });
  }
}
