import { type Fields, fieldsOf } from "../../../spec/judges/finding.ts";
import type { HttpReply } from "../http.ts";

export const METHOD_NOT_FOUND = -32601;

export type Headers = Record<string, string>;

/** An answer whose `body` and `text` are the JSON-RPC response. On stdio the status is always 200. */
export interface McpAnswer extends Pick<HttpReply, "status" | "headers" | "body" | "text"> {
  /** It passed the size limit, so `text` is only its start and there is no `body`. */
  cutOff?: boolean;
}

/** The server exited, hung, or gave no usable answer. The message says which, in a whole sentence. */
export class McpFailure extends Error {}

/**
 * Carries JSON-RPC to one server, and sets no time limit. The SDK's client would hide what the checks judge: it drops
 * an answer that is malformed, reads without bound, and cancels a call where they hang up on it.
 */
export interface Channel {
  request(method: string, params: Fields, headers: Headers, signal?: AbortSignal): Promise<McpAnswer>;
  /** Sends a notification, or the response to a request of the server's. */
  tell(message: Fields, headers: Headers): Promise<McpAnswer>;
  endSession?(headers: Headers): Promise<void>;
  /** What the server printed that may explain a failure. */
  clues?(): string;
  close(): Promise<void>;
}

export const resultOf = ({ body }: McpAnswer): Fields => fieldsOf(fieldsOf(body).result);

/** This client declares no capability, so a ping is all that a server may ask of it. */
export function answerServer(channel: Channel, { id, method }: Fields, headers: Headers): void {
  if (id === undefined) return;
  const outcome = method === "ping" ? { result: {} } : { error: { code: METHOD_NOT_FOUND, message: "Not offered." } };
  channel.tell({ id, ...outcome }, headers).catch(() => {});
}
