import { inspect } from "node:util";
import { INLINE_LIMIT_BYTES } from "../spec/limits.ts";
import { Id } from "../spec/schemas/values.ts";
import { bytesOf, type Chunk, checkChunk } from "./chunks.ts";
import type { Artifact } from "./core/storage.ts";
import { ReferenceServer } from "./edges/server.ts";
import { openDirectory } from "./storage/directory.ts";

export { MAX_ARTIFACT_BYTES } from "./core/artifacts.ts";
export type { Artifact } from "./core/storage.ts";

const DEFAULT_WORKSPACE = "00000000-0000-4000-8000-000000000000";
const MEDIA_TYPE = /^[a-z0-9][a-z0-9!#$&^_.+-]{0,126}\/[a-z0-9][a-z0-9!#$&^_.+-]{0,126}$/;

export interface InWorkspace {
  /** A UUID. Without one, all share one workspace: the one that `rangecheck-ref` uses. */
  workspace?: string;
}

export interface RetainOptions extends InWorkspace {
  mediaType?: string;
}

export interface OfferOptions extends RetainOptions {
  /** 16,384 by default. Take off what your own envelope needs. */
  inlineLimit?: number;
}

/** Large outputs in one state directory, and their server. Several processes may have the directory open. */
export class Outputs {
  private readonly server: ReferenceServer;

  constructor(stateDirectory: string) {
    this.server = new ReferenceServer(openDirectory(stateDirectory));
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
  return checkId("workspace", workspace);
}

function checkId(name: string, id: string): string {
  if (!Id.safeParse(id).success) throw new TypeError(`A ${name} is a lower-case UUID, not ${JSON.stringify(id)}.`);
  return id;
}
