import type { ErrorCode } from "../../spec/protocol.ts";

/** The server's own codes, and what only the client can see. */
export type ClientErrorCode = ErrorCode | "no_answer" | "bad_answer" | "hash_mismatch";

const TRANSIENT: ClientErrorCode[] = ["unavailable", "no_answer", "bad_answer"];

export class ClientError extends Error {
  override readonly name = "ClientError";

  constructor(
    readonly code: ClientErrorCode,
    detail: string,
    /** Whether trying again may help. */
    readonly transient: boolean = TRANSIENT.includes(code),
  ) {
    super(`${code}: ${detail}`);
  }
}

export const hashMismatch = (): ClientError =>
  new ClientError("hash_mismatch", "The pieces do not have the artifact's SHA-256.");
