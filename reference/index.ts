import { inspect } from "node:util";
import { INLINE_LIMIT_BYTES } from "../spec/limits.ts";
import { Id } from "../spec/schemas/values.ts";
import { bytesOf, type Chunk, checkChunk, MEDIA_TYPE } from "./chunks.ts";
import { admitToArtifact } from "./core/admission.ts";
import type { Artifact, Storage } from "./core/storage.ts";
import { uuidOf } from "./edges/host.ts";
import type { Mounted, MountOptions } from "./edges/mount/mounted.ts";
import { ReferenceServer } from "./edges/server.ts";
import { openDirectory } from "./storage/directory.ts";
import { type ExternalOptions, openExternal } from "./storage/external.ts";

export { MAX_ARTIFACT_BYTES } from "./core/artifacts.ts";
export type { Artifact } from "./core/storage.ts";
export type { Identify, Identity, Presented } from "./edges/host.ts";
export type { Mounted, MountOptions } from "./edges/mount/mounted.ts";
export { toNodeListener } from "./edges/mount/node.ts";
export type { Tested } from "./edges/target.ts";
export type { ExternalOptions } from "./storage/external.ts";

/** The workspace of the commands. */
export const DEFAULT_WORKSPACE = "00000000-0000-4000-8000-000000000000";

export interface InWorkspace {
  /** An id of your own. Without one, all share one workspace: the one that `rangecheck-ref` uses. */
  workspace?: string;
}

export interface RetainOptions extends InWorkspace {
  mediaType?: string;
}

export interface OfferOptions extends RetainOptions {
  /** 16,384 by default. Take off what your own envelope needs. */
  inlineLimit?: number;
}

export interface ReadOptions extends InWorkspace {
  offset?: number;
  /** To the end by default. */
  length?: number;
}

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
    return this.server.services.artifacts.retain(workspace, bytesOf(output), mediaType);
  }

  /** An output's bytes, or a range of them, once a pass has checked the whole. It is the owner's own read, and no run. */
  async read(output: string | Pick<Artifact, "artifact_id">, options: ReadOptions = {}): Promise<Uint8Array> {
    const { records, verifier } = this.server.services;
    const artifact_id = checkId("artifact_id", typeof output === "string" ? output : output?.artifact_id);
    const caller = { workspace: workspaceOf(options), principal: "" };
    const artifact = admitToArtifact(await records.lookUp({ caller, artifact_id }));
    const { offset = 0, length = artifact.byte_length } = options;
    if (![offset, length].every((it) => Number.isSafeInteger(it) && it >= 0) || offset > artifact.byte_length) {
      throw new RangeError(`An offset is a whole number up to ${artifact.byte_length}, and a length is not negative.`);
    }
    return (await verifier.read(artifact, offset, length)).bytes;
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

function mediaTypeOf(output: unknown, options: RetainOptions): string {
  const { mediaType = typeof output === "string" ? "text/plain" : "application/octet-stream" } = options;
  if (typeof mediaType === "string" && MEDIA_TYPE.test(mediaType)) return mediaType;
  throw new TypeError("A media type is like text/csv: lower case, no parameters.");
}

function sizeInJson(output: Chunk): number {
  return Buffer.byteLength(
    JSON.stringify(typeof output === "string" ? output : Buffer.from(output).toString("base64")),
  );
}

function workspaceOf({ workspace = DEFAULT_WORKSPACE }: InWorkspace): string {
  return uuidOf("workspace", workspace);
}

function checkId(name: string, id: string): string {
  if (!Id.safeParse(id).success)
    throw new TypeError(`The ${name} is to be a lower-case UUID, not ${JSON.stringify(id)}.`);
  return id;
}
