import type { OutgoingHttpHeaders } from "node:http";
import { MAX_TTL_SECONDS } from "../../../spec/limits.ts";
import { RUN_ID_HEADER } from "../../../spec/protocol.ts";
import type { Artifact, Span } from "../../core/storage.ts";
import type { Receiver } from "../../core/transfer/transfer.ts";
import type { Incoming, Outgoing } from "../http.ts";
import { type Selection, select } from "./selection.ts";

/** A reader that takes no block for this long is cut off. Its lease has ended by then, so no slow reader loses by it. */
export const STALL_MS = MAX_TTL_SECONDS * 1000;

const etagOf = ({ artifact_sha256 }: Artifact): string => `"${artifact_sha256}"`;

/** Sends a transfer as an HTTP answer. The head goes with the first block, so until then a refusal can take its place. */
export class HttpReceiver implements Receiver {
  readonly gone: Promise<void>;
  isGone = false;
  hasBegun = false;
  head = { status: 200, headers: {} as OutgoingHttpHeaders };
  private markGone = (): void => {};
  private wakeSender = (): void => {};

  constructor(
    readonly request: Incoming,
    readonly response: Outgoing,
  ) {
    this.gone = new Promise((resolve) => {
      this.markGone = resolve;
    });
    // A host may hand over a request whose caller has left meanwhile.
    if (response.destroyed) this.leave();
    else response.once("close", () => this.leave());
  }

  select(artifact: Artifact, runId: string): Span | undefined {
    const selection = this.selection(artifact);
    this.head = { status: selection.status, headers: { [RUN_ID_HEADER]: runId, ...this.headers(artifact, selection) } };
    return this.request.method === "HEAD" ? undefined : selection.span;
  }

  selection(artifact: Artifact): Selection {
    const { method, headers } = this.request;
    return select(
      method === "GET" ? headers : { ...headers, range: undefined },
      etagOf(artifact),
      artifact.byte_length,
    );
  }

  headers(artifact: Artifact, { status, span }: Selection): OutgoingHttpHeaders {
    const { artifact_sha256, byte_length, media_type } = artifact;
    const common = { etag: etagOf(artifact), "accept-ranges": "bytes", "cache-control": "no-store, no-transform" };
    if (status === 304) return common;
    if (!span)
      return { ...common, "content-length": 0, ...(status === 416 && { "content-range": `bytes */${byte_length}` }) };
    return {
      ...common,
      "content-type": media_type,
      "content-length": span.length,
      ...(status === 206 && {
        "content-range": `bytes ${span.offset}-${span.offset + span.length - 1}/${byte_length}`,
      }),
      "repr-digest": `sha-256=:${Buffer.from(artifact_sha256, "hex").toString("base64")}:`,
      "content-disposition": "attachment",
      "content-security-policy": "sandbox; default-src 'none'",
      "x-content-type-options": "nosniff",
    };
  }

  async send(block: Buffer): Promise<void> {
    if (this.isGone) return;
    if (!this.hasBegun) this.response.writeHead(this.head.status, this.head.headers);
    this.hasBegun = true;
    if (block.length === 0) return;
    const stall = setTimeout(() => this.cut(), STALL_MS);
    await new Promise<void>((resolve) => {
      this.wakeSender = resolve;
      this.response.write(block, (error) => (error ? this.cut() : resolve()));
    }).finally(() => clearTimeout(stall));
  }

  cut(): void {
    this.response.destroy();
    this.leave();
  }

  private leave(): void {
    this.isGone = true;
    this.markGone();
    this.wakeSender();
  }
}
