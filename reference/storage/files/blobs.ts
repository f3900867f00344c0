import { closeSync, fsync, open, openSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import type { Artifact, Blobs, Reading, Span, TakeBlock } from "../../core/storage.ts";
import { makeDirectory } from "./directories.ts";
import { FileReading } from "./reading.ts";
import { FileScan } from "./scan.ts";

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
    await synced(await promisify(open)(this.path(artifactId), "wx", 0o600), async (file) => {
      for await (const chunk of chunks) writeFileSync(file, chunk);
    });
    // One sync serves all the files that were finished in the turn before it.
    this.nextDirectorySync ??= nextTurn().then(() => {
      this.nextDirectorySync = undefined;
      return synced(openSync(this.directory, "r"));
    });
    await this.nextDirectorySync;
  }

  scan(artifact: Artifact, take: TakeBlock): Promise<number> {
    return new FileScan(this.path(artifact.artifact_id), artifact).run(take);
  }

  read(artifact: Artifact, { offset }: Span): Reading {
    return new FileReading(new FileScan(this.path(artifact.artifact_id), artifact), offset);
  }

  async remove(artifactId: string): Promise<void> {
    rmSync(this.path(artifactId), { force: true });
  }
}

/** Writes, syncs and closes. Only creating a file and syncing can take long, so only those go to another thread. */
async function synced(descriptor: number, write?: (descriptor: number) => Promise<void>): Promise<void> {
  try {
    await write?.(descriptor);
    await promisify(fsync)(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
