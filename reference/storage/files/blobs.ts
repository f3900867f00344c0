import { closeSync, fdatasync, fsync, open, openSync, writeFile, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import {
  type Artifact,
  type Blobs,
  LARGE_CHUNK_BYTES,
  type Reading,
  type Span,
  type TakeBlock,
} from "../../core/storage.ts";
import { makeDirectory } from "./directories.ts";
import { FileReading } from "./reading.ts";
import { FileScan } from "./scan.ts";

const BYTES_PER_FLUSH = 32 * 2 ** 20;

/** Retained bytes in a directory, one file each. */
export class FileBlobs implements Blobs {
  readonly directory: string;
  private nextDirectorySync?: Promise<void>;

  constructor(directory: string) {
    this.directory = resolve(directory);
    makeDirectory(this.directory);
  }

  path(artifactId: string): string {
    return join(this.directory, artifactId);
  }

  async write(artifactId: string, chunks: AsyncIterable<Uint8Array>): Promise<void> {
    await synced(await promisify(open)(this.path(artifactId), "wx", 0o600), (file) => writeAll(file, chunks));
    await this.syncNames();
  }

  scan(artifact: Artifact, take: TakeBlock): Promise<number> {
    return new FileScan(this.path(artifact.artifact_id), artifact).run(take);
  }

  read(artifact: Artifact, { offset }: Span): Reading {
    return new FileReading(new FileScan(this.path(artifact.artifact_id), artifact), offset);
  }

  async remove(artifactId: string): Promise<void> {
    await rm(this.path(artifactId), { force: true, recursive: true });
    await this.syncNames();
  }

  /** One sync serves all the files that were finished or removed in the turn before it. */
  private syncNames(): Promise<void> {
    this.nextDirectorySync ??= nextTurn().then(() => {
      this.nextDirectorySync = undefined;
      return synced(openSync(this.directory, "r"));
    });
    return this.nextDirectorySync;
  }
}

/** The disk takes what has been written while the rest is hashed, so that the last sync has little left to do. */
async function writeAll(descriptor: number, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  let unflushed = 0;
  let isFlushing = false;
  // The system reports a failed write to one sync alone, so a flush's error must fail the whole.
  let flush: Promise<Error | null> = Promise.resolve(null);
  try {
    for await (const chunk of chunks) {
      if (chunk.length < LARGE_CHUNK_BYTES) writeFileSync(descriptor, chunk);
      else await promisify(writeFile)(descriptor, chunk);
      unflushed += chunk.length;
      if (unflushed < BYTES_PER_FLUSH || isFlushing) continue;
      if (await flush) break;
      [unflushed, isFlushing] = [0, true];
      flush = new Promise<Error | null>((done) => fdatasync(descriptor, done)).finally(() => {
        isFlushing = false;
      });
    }
  } finally {
    // The descriptor must not be closed under a flush.
    await flush;
  }
  const failure = await flush;
  if (failure) throw failure;
}

/** Writes, syncs and closes. Only what can take long goes to another thread. */
async function synced(descriptor: number, write?: (descriptor: number) => Promise<void>): Promise<void> {
  try {
    await write?.(descriptor);
    await promisify(fsync)(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
