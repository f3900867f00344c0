import { inspect } from "node:util";
import { INLINE_LIMIT_BYTES } from "../spec/limits.ts";
import type { LedgerEvent } from "../spec/schemas/ledger.ts";
import { bytesOf, type Chunk, checkChunk } from "./chunks.ts";
import { admitToArtifact } from "./core/admission.ts";
import { checkKeep, checkTime, isTimeUp } from "./core/retention/rules.ts";
import type { Artifact, Storage, Subject } from "./core/storage.ts";
import type { Mounted, MountOptions } from "./edges/mount/mounted.ts";
import { ReferenceServer } from "./edges/server.ts";
import {
  artifactIdOf,
  checkId,
  type InWorkspace,
  mediaTypeOf,
  type Named,
  type OfferOptions,
  type ReadOptions,
  type RetainOptions,
  workspaceOf,
} from "./options.ts";
import { openDirectory } from "./storage/directory.ts";
import { type ExternalOptions, openExternal } from "./storage/external.ts";

export { MAX_ARTIFACT_BYTES } from "./core/artifacts.ts";
export { QuotaExceeded } from "./core/retention/rules.ts";
export type { Artifact } from "./core/storage.ts";
export type { Identify, Identity, Presented } from "./edges/host.ts";
export type { Mounted, MountOptions, WrapOptions } from "./edges/mount/mounted.ts";
export { toNodeListener } from "./edges/mount/node.ts";
export type { Tested } from "./edges/target.ts";
export {
  DEFAULT_WORKSPACE,
  type InWorkspace,
  type OfferOptions,
  type ReadOptions,
  type RetainOptions,
} from "./options.ts";
export type { ExternalOptions } from "./storage/external.ts";

/** A stored output. The times are in RFC 3339. One that was retained before they were recorded has neither. */
export interface Listed extends Artifact {
  retained_at: string | null;
  expires_at: string | null;
}

const ROWS_PER_PAGE = 1_000;

/** Large outputs in one state directory, or in PostgreSQL and S3, and their server. Several processes may share them. */
export class Outputs {
  private readonly server: ReferenceServer;
  private readonly mounts: Mounted[] = [];

  constructor(state: string | Storage) {
    this.server = new ReferenceServer(typeof state === "string" ? openDirectory(state) : state);
  }

  /** Keeps the outputs in PostgreSQL and S3, so that processes on any number of machines act as one server. */
  static async connect(options?: ExternalOptions): Promise<Outputs> {
    return new Outputs(await openExternal(options));
  }

  /** The output itself if it fits the inline limit as a JSON string (bytes as base64), or else its handle. */
  async offer<Output extends Chunk>(output: Output, options: OfferOptions = {}): Promise<Output | Artifact> {
    const { inlineLimit = INLINE_LIMIT_BYTES } = options;
    checkChunk(output);
    // A wrong option must show at once, and not on the day of the first large output.
    workspaceOf(options);
    mediaTypeOf(output, options);
    checkKeep(options.keepSeconds);
    if (typeof inlineLimit !== "number" || !(inlineLimit >= 0)) {
      throw new TypeError(`An inlineLimit is a number of bytes, not ${inspect(inlineLimit)}.`);
    }
    const fits = output.length <= inlineLimit && sizeInJson(output) <= inlineLimit;
    return fits ? output : this.retain(output, options);
  }

  /** Retains an output of any size up to 1 GiB, which may be a stream, and returns its handle once it is on disk. */
  async retain(output: Chunk | AsyncIterable<Chunk>, options: RetainOptions = {}): Promise<Artifact> {
    const [workspace, mediaType] = [workspaceOf(options), mediaTypeOf(output, options)];
    await this.server.core.start();
    return this.server.services.artifacts.retain(workspace, bytesOf(output), mediaType, options.keepSeconds);
  }

  /** An output's bytes, or a range of them, once a pass has checked the whole. It is the owner's own read, and no run. */
  async read(output: Named, options: ReadOptions = {}): Promise<Uint8Array> {
    const { records, access, verifier } = this.server.services;
    const caller = { workspace: workspaceOf(options), principal: "" };
    const facts = await records.lookUp({ caller, artifact_id: artifactIdOf(output) });
    const artifact = admitToArtifact(facts);
    checkTime(facts);
    const { offset = 0, length = artifact.byte_length } = options;
    if (![offset, length].every((it) => Number.isSafeInteger(it) && it >= 0) || offset > artifact.byte_length) {
      throw new RangeError(`An offset is a whole number up to ${artifact.byte_length}, and a length is not negative.`);
    }
    const { bytes } = await verifier.read(artifact, offset, length).catch(async (error) => {
      throw await access.explain(error, caller, artifact);
    });
    return bytes;
  }

  /** The workspace's outputs whose time is not up, the oldest first. */
  async *list(options: InWorkspace = {}): AsyncGenerator<Listed> {
    const workspace = workspaceOf(options);
    await this.server.core.start();
    const { retention } = this.server.services.records;
    let page = await retention.list(workspace, ROWS_PER_PAGE);
    for (; page.length > 0; page = await retention.list(workspace, ROWS_PER_PAGE, page.at(-1))) {
      for (const kept of page.filter((it) => !isTimeUp(it)))
        yield { ...handleOf(kept), retained_at: timeOf(kept.retained_at_ms), expires_at: timeOf(kept.expires_at_ms) };
    }
  }

  /**
   * Ends an output now, for reads under way too, and resolves once its bytes are gone: to its handle, or to nothing if
   * it had ended already. An id that the workspace never had is an error, so that a wrong one cannot pass for success.
   */
  async delete(output: Named, options: InWorkspace = {}): Promise<Artifact | undefined> {
    const artifactId = artifactIdOf(output);
    const record = await this.server.core.collector.delete(workspaceOf(options), artifactId);
    if (!record) throw new Error(`This workspace has no output ${artifactId}.`);
    return record === "ended before" ? undefined : handleOf(record);
  }

  /** The events that name an output: who read which part of it, and when. They outlast it. */
  async *events(output: Named, options: InWorkspace = {}): AsyncGenerator<LedgerEvent & Subject> {
    const [workspace, artifact_id] = [workspaceOf(options), artifactIdOf(output)];
    for (let after = 0, hasMore = true; hasMore; ) {
      const page = await this.server.services.ledger.page(workspace, { after, limit: ROWS_PER_PAGE, artifact_id });
      yield* page.items;
      [after, hasMore] = [page.next_cursor, page.has_more];
    }
  }

  /** Past so many bytes in the workspace, a retain throws `QuotaExceeded`. Null lifts the quota. Nothing is removed. */
  async setQuota(maxBytes: number | null, options: InWorkspace = {}): Promise<void> {
    if (maxBytes !== null && !(Number.isSafeInteger(maxBytes) && maxBytes >= 0))
      throw new RangeError(`A quota is a whole number of bytes, or null, not ${inspect(maxBytes)}.`);
    await this.server.services.records.retention.setQuota(workspaceOf(options), maxBytes);
  }

  /** The workspace's quota and its use, or null if it has none. */
  async quota(options: InWorkspace = {}): Promise<{ max_bytes: number; used_bytes: number } | null> {
    const workspace = workspaceOf(options);
    await this.server.core.start();
    const quota = await this.server.services.records.retention.quota(workspace);
    return quota ? { ...quota } : null;
  }

  /** Ends every lease of the workspace, and fails the reads under way. Call it when your rules of access change. */
  async changePolicy(options: InWorkspace = {}): Promise<void> {
    await this.server.services.records.changePolicy(workspaceOf(options));
  }

  /** The protocol and the tools, for a server of your own that says who the caller is. */
  async mount(options: MountOptions): Promise<Mounted> {
    const mounted = new (await import("./edges/mount/mounted.ts")).Mounted(this.server.core, options);
    this.mounts.push(mounted);
    await this.server.core.start();
    return mounted;
  }

  /** Lets a principal, a UUID of your choice, read the workspace. The token cannot be had again: only its hash is kept. */
  async grant(principal: string, options: InWorkspace = {}): Promise<string> {
    return this.server.services.access.grant(workspaceOf(options), checkId("principal", principal));
  }

  /** Refuses all of the principal's tokens from now on. A principal that was never granted is an error. */
  async withdraw(principal: string, options: InWorkspace = {}): Promise<void> {
    const wasGranted = await this.server.services.records.withdraw(
      workspaceOf(options),
      checkId("principal", principal),
    );
    if (!wasGranted) throw new Error(`${principal} was never granted access.`);
  }

  /** Serves HTTP, WebSocket and MCP on loopback, and returns the URL. Port 0 takes a free one. */
  async serve(port = 0): Promise<string> {
    await this.server.routes.preload();
    return this.server.start(port);
  }

  close(): Promise<void> {
    for (const mounted of this.mounts) mounted.close();
    return this.server.stop();
  }
}

const timeOf = (ms: number | null): string | null => (ms ? new Date(ms).toISOString() : null);

const handleOf = ({ artifact_id, artifact_sha256, byte_length, media_type }: Artifact): Artifact => ({
  artifact_id,
  artifact_sha256,
  byte_length,
  media_type,
});

function sizeInJson(output: Chunk): number {
  return Buffer.byteLength(
    JSON.stringify(typeof output === "string" ? output : Buffer.from(output).toString("base64")),
  );
}
