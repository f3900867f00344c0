import { createHash, randomUUID } from "node:crypto";
import {
  closeSync,
  copyFileSync,
  createReadStream,
  fchmodSync,
  fdatasync,
  fstatSync,
  fsyncSync,
  linkSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import type { Handle } from "../../../spec/schemas/calls.ts";
import { isRunning } from "../../processes.ts";
import { hashMismatch } from "../errors.ts";
import { prepare, suffixOf } from "./kept-files.ts";
import { removePartials, save } from "./save.ts";

const BLOCK_BYTES = 2 ** 20;
const WRITEBACK_BYTES = 8 * 2 ** 20;

/** Another download of the same content may have taken or removed a file. */
function unlessGone(act: () => void): void {
  try {
    act();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}

/**
 * The first bytes of an artifact, as they are, in a file that becomes the output once it is whole. So they are written
 * once and hashed once. They have no seals: damage to them fails the whole SHA-256, and costs them all.
 *
 * Only one process ever writes to such a file, whose name has its id, since the output must be what that process hashed.
 */
export class KeptPrefix {
  length = 0;
  private hash = createHash("sha256");
  private descriptor: number;
  private readonly path: string;
  private syncedLength = 0;
  /** It stays once it has failed, since the system reports a lost write only once. */
  private writeback?: Promise<void>;

  private constructor(
    private readonly directory: string,
    private readonly handle: Handle,
  ) {
    const longest = this.earlier()
      .flatMap((file) => {
        const stats = statSync(file.path, { throwIfNoEntry: false });
        return stats && stats.size <= handle.byte_length ? [{ ...file, stats }] : [];
      })
      .sort((a, b) => b.stats.size - a.stats.size)[0];
    this.path = this.pathFor(process.pid);
    // A second link is an output, from a run that was killed as it finished.
    const isShared = longest && (isRunning(longest.pid) || longest.stats.nlink > 1);
    if (longest) unlessGone(() => (isShared ? copyFileSync : renameSync)(longest.path, this.path));
    this.descriptor = openSync(this.path, "a+", 0o600);
  }

  /** Goes on from the most that an earlier download of this content kept. */
  static async open(directory: string, handle: Handle): Promise<KeptPrefix> {
    prepare(directory, handle.artifact_sha256);
    const prefix = new KeptPrefix(directory, handle);
    const block = Buffer.allocUnsafe(BLOCK_BYTES);
    for (let count: number; ; await nextTurn()) {
      count = readSync(prefix.descriptor, block, 0, BLOCK_BYTES, prefix.length);
      if (count === 0) return prefix;
      prefix.note(block.subarray(0, count));
    }
  }

  get isWhole(): boolean {
    return this.length === this.handle.byte_length && this.hash.copy().digest("hex") === this.handle.artifact_sha256;
  }

  /** The bytes are with the system when this returns. They go on to the disk meanwhile, so that the last sync is short. */
  append(bytes: Uint8Array): void {
    writeFileSync(this.descriptor, bytes);
    this.note(bytes);
    if (this.writeback || this.length - this.syncedLength < WRITEBACK_BYTES) return;
    this.syncedLength = this.length;
    this.writeback = promisify(fdatasync)(this.descriptor).then(() => {
      this.writeback = undefined;
    });
    this.writeback.catch(() => {});
  }

  /** What is kept, in chunks of this size. */
  chunks(highWaterMark: number): AsyncIterable<Buffer> {
    return createReadStream("", { fd: this.descriptor, start: 0, autoClose: false, highWaterMark });
  }

  /** The artifact, which is checked again on the way, and throws at its end if it is wrong. */
  async *bytes(): AsyncGenerator<Uint8Array> {
    const hash = createHash("sha256");
    for await (const chunk of this.chunks(BLOCK_BYTES >> 4)) {
      hash.update(chunk);
      yield chunk;
    }
    if (hash.digest("hex") !== this.handle.artifact_sha256) throw hashMismatch();
  }

  /** Gives the file a second name. Where that cannot be, as on another file system, `save` copies it or says why not. */
  async publish(output: string): Promise<void> {
    await this.writeback;
    fsyncSync(this.descriptor);
    if (fstatSync(this.descriptor).size !== this.length) throw hashMismatch();
    removePartials(output);
    try {
      fchmodSync(this.descriptor, 0o666 & ~process.umask());
      linkSync(this.path, output);
    } catch {
      await save(this.bytes(), output);
    }
  }

  /** Forgets what this download and earlier ones kept. A fetch that runs meanwhile keeps its open file. */
  async clear(): Promise<void> {
    await this.writeback?.catch(() => {});
    this.remove();
    const emptied = this.descriptor;
    this.descriptor = openSync(this.path, "a+", 0o600);
    closeSync(emptied);
    Object.assign(this, { length: 0, syncedLength: 0, hash: createHash("sha256"), writeback: undefined });
  }

  remove(): void {
    for (const { path } of this.earlier()) rmSync(path, { force: true });
  }

  async close(): Promise<void> {
    await this.writeback?.catch(() => {});
    closeSync(this.descriptor);
    if (this.length === 0) rmSync(this.path, { force: true });
    else unlessGone(() => renameSync(this.path, this.pathFor("closed")));
  }

  private pathFor(owner: number | "closed"): string {
    return join(this.directory, `${this.handle.artifact_sha256}-${owner}-${randomUUID()}${suffixOf("prefix")}`);
  }

  private note(bytes: Uint8Array): void {
    this.hash.update(bytes);
    this.length += bytes.length;
  }

  private earlier(): { path: string; pid: number }[] {
    return readdirSync(this.directory)
      .filter((name) => name.startsWith(`${this.handle.artifact_sha256}-`) && name.endsWith(suffixOf("prefix")))
      .map((name) => ({ path: join(this.directory, name), pid: Number(name.split("-")[1]) }));
  }
}
