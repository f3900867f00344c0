import { closeSync, constants, ftruncateSync, openSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import type { KeptPiece, PieceStore } from "../pieces.ts";
import { prepare, suffixOf } from "./kept-files.ts";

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
    prepare(directory, key);
    this.path = FileStore.pathOf(directory, key);
    this.descriptor = openSync(this.path, constants.O_RDWR | constants.O_CREAT, 0o600);
  }

  static pathOf(directory: string, key: string): string {
    return join(directory, key + suffixOf("pieces"));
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
}
