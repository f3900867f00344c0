import { createHash, randomUUID } from "node:crypto";
import { closeSync, fsync, open, openSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import type { Handle } from "../../spec/schemas/calls.ts";
import type { Database } from "./database.ts";
import type { Incoming } from "./incoming.ts";
import { Refusal } from "./refusal.ts";

export const MAX_ARTIFACT_BYTES = 2 ** 30;

export type Artifact = Handle & { media_type: string };
export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** Retained bytes, one file each, and their records. */
export class Artifacts {
  private nextDirectorySync?: Promise<void>;

  constructor(
    readonly database: Database,
    private readonly incoming: Incoming,
  ) {}

  path(artifactId: string): string {
    return join(this.database.directory, "artifacts", artifactId);
  }

  /** The record is written last, so an artifact that is known is whole. */
  async retain(workspace: string, chunks: Chunks, mediaType: string): Promise<Artifact> {
    const artifact_id = randomUUID();
    await this.incoming.begin(artifact_id);
    try {
      const artifact = { artifact_id, ...(await this.store(this.path(artifact_id), chunks)), media_type: mediaType };
      await this.database.commit(() => this.record(workspace, artifact));
      return artifact;
    } catch (error) {
      rmSync(this.path(artifact_id), { force: true });
      throw error;
    } finally {
      this.incoming.end(artifact_id);
    }
  }

  find(workspace: string, artifactId: string): Artifact {
    const artifact = this.database.get<Artifact>(
      "SELECT artifact_id, artifact_sha256, byte_length, media_type FROM artifacts WHERE artifact_id = ? AND workspace = ?",
      artifactId,
      workspace,
    );
    if (!artifact) throw new Refusal("scope_denied", "This workspace has no such artifact.");
    return artifact;
  }

  checkPins(artifact: Artifact, pins: { artifact_sha256: string; byte_length?: number }): void {
    const { artifact_sha256, byte_length = artifact.byte_length } = pins;
    if (artifact_sha256 !== artifact.artifact_sha256 || byte_length !== artifact.byte_length) {
      throw new Refusal("state_mismatch", "The pinned hash or length differs from the artifact's record.");
    }
  }

  record(workspace: string, { artifact_id, artifact_sha256, byte_length, media_type }: Artifact): void {
    const sql = "INSERT INTO artifacts VALUES (?, ?, ?, ?, ?)";
    this.database.run(sql, artifact_id, workspace, artifact_sha256, byte_length, media_type);
  }

  private async store(path: string, chunks: Chunks): Promise<Omit<Handle, "artifact_id">> {
    const hash = createHash("sha256");
    let byte_length = 0;
    await synced(await promisify(open)(path, "wx", 0o600), async (file) => {
      for await (const chunk of chunks) {
        byte_length += chunk.length;
        if (byte_length > MAX_ARTIFACT_BYTES)
          throw new Refusal("invalid_input", "An artifact holds at most 1 GiB.", 413);
        hash.update(chunk);
        writeFileSync(file, chunk);
      }
    });
    await this.syncDirectory(dirname(path));
    return { artifact_sha256: hash.digest("hex"), byte_length };
  }

  /** One sync serves all the files that were finished in the turn before it. */
  private syncDirectory(path: string): Promise<void> {
    this.nextDirectorySync ??= nextTurn().then(() => {
      this.nextDirectorySync = undefined;
      return synced(openSync(path, "r"));
    });
    return this.nextDirectorySync;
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
