import { Id } from "../spec/schemas/values.ts";
import { MEDIA_TYPE } from "./chunks.ts";
import { uuidOf } from "./edges/host.ts";

// The options of `Outputs`, and their checks.

/** The workspace of the commands. */
export const DEFAULT_WORKSPACE = "00000000-0000-4000-8000-000000000000";

export interface InWorkspace {
  /** An id of your own. Without one, all share one workspace: the one that `rangecheck-ref` uses by default. */
  workspace?: string;
}

export interface RetainOptions extends InWorkspace {
  mediaType?: string;
  /** After so many seconds the output takes no new lease, and goes. Without it, it is kept until it is deleted. */
  keepSeconds?: number;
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

/** A handle, or its `artifact_id`. */
export type Named = string | { artifact_id: string };

export function mediaTypeOf(output: unknown, options: RetainOptions): string {
  const { mediaType = typeof output === "string" ? "text/plain" : "application/octet-stream" } = options;
  if (typeof mediaType === "string" && MEDIA_TYPE.test(mediaType)) return mediaType;
  throw new TypeError("A media type is like text/csv: lower case, no parameters.");
}

export function workspaceOf({ workspace = DEFAULT_WORKSPACE }: InWorkspace): string {
  return uuidOf("workspace", workspace);
}

export function checkId(name: string, id: string): string {
  if (!Id.safeParse(id).success)
    throw new TypeError(`The ${name} is to be a lower-case UUID, not ${JSON.stringify(id)}.`);
  return id;
}

export const artifactIdOf = (output: Named): string =>
  checkId("artifact_id", typeof output === "string" ? output : output?.artifact_id);
