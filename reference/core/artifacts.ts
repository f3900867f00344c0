import { createHash, randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { logError } from "./log.ts";
import { Refusal } from "./refusal.ts";
import { checkKeep, checkQuota, fits } from "./retention/rules.ts";
import { type Artifact, type Chunks, LARGE_CHUNK_BYTES, type Storage } from "./storage.ts";

export const MAX_ARTIFACT_BYTES = 2 ** 30;

/** Retains outputs. The record is written last, so an artifact that is known is whole. */
export class Artifacts {
  constructor(private readonly storage: Storage) {}

  async retain(workspace: string, chunks: Chunks, mediaType: string, keepSeconds?: number): Promise<Artifact> {
    checkKeep(keepSeconds);
    const { records, blobs } = this.storage;
    let quota = await records.retention.quota(workspace);
    const artifact_id = randomUUID();
    const hash = createHash("sha256");
    let byte_length = 0;
    async function* measured(): AsyncIterable<Uint8Array> {
      for await (const chunk of chunks) {
        byte_length += chunk.length;
        if (byte_length > MAX_ARTIFACT_BYTES)
          throw new Refusal("invalid_input", "An artifact holds at most 1 GiB.", 413);
        // This refuses early, and the record's commit decides. Room may have been made since the last look.
        if (!fits(byte_length, quota)) quota = await records.retention.quota(workspace);
        checkQuota(byte_length, quota);
        // A large chunk is hashed while the store writes it. Its memory is the caller's again only after both.
        const hashed =
          chunk.length < LARGE_CHUNK_BYTES ? hash.update(chunk) : nextTurn().then(() => hash.update(chunk));
        yield chunk;
        await hashed;
      }
    }

    await records.beginUpload(artifact_id);
    try {
      await blobs.write(artifact_id, measured());
      const artifact = { artifact_id, artifact_sha256: hash.digest("hex"), byte_length, media_type: mediaType };
      const now = Date.now();
      const times = { retained_at_ms: now, expires_at_ms: keepSeconds ? now + keepSeconds * 1000 : null };
      await records.addArtifact(workspace, { ...artifact, ...times }, (latest) => checkQuota(byte_length, latest));
      return artifact;
    } catch (error) {
      await this.discard(artifact_id);
      throw error;
    }
  }

  /** Removes what an upload left, unless it was recorded. If that fails, the upload stays noted for a later start. */
  async discard(artifactId: string): Promise<void> {
    const { records, blobs } = this.storage;
    const remove = async (): Promise<void> => {
      if (!(await records.hasArtifact(artifactId))) await blobs.remove(artifactId);
      await records.endUpload(artifactId);
    };
    await remove().catch(logError);
  }
}
