import { createHash, randomUUID } from "node:crypto";
import { logError } from "./log.ts";
import { Refusal } from "./refusal.ts";
import type { Artifact, Chunks, Storage } from "./storage.ts";

export const MAX_ARTIFACT_BYTES = 2 ** 30;

/** Retains outputs. The record is written last, so an artifact that is known is whole. */
export class Artifacts {
  constructor(private readonly storage: Storage) {}

  async retain(workspace: string, chunks: Chunks, mediaType: string): Promise<Artifact> {
    const { records, blobs } = this.storage;
    const artifact_id = randomUUID();
    const hash = createHash("sha256");
    let byte_length = 0;
    async function* measured(): AsyncIterable<Uint8Array> {
      for await (const chunk of chunks) {
        byte_length += chunk.length;
        if (byte_length > MAX_ARTIFACT_BYTES)
          throw new Refusal("invalid_input", "An artifact holds at most 1 GiB.", 413);
        hash.update(chunk);
        yield chunk;
      }
    }

    await records.beginUpload(artifact_id);
    try {
      await blobs.write(artifact_id, measured());
      const artifact = { artifact_id, artifact_sha256: hash.digest("hex"), byte_length, media_type: mediaType };
      await records.addArtifact(workspace, artifact);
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
