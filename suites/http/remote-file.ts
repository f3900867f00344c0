import { contentsOf, type ServedFile } from "../../fixtures/generators/served-files.ts";
import { difference } from "../../spec/judges/http/content.ts";
import {
  type Bytes,
  codingOf,
  type HttpRequest,
  type HttpResponse,
  type Representation,
} from "../../spec/judges/http/exchange.ts";
import { now } from "../targets/clock.ts";

export const IDENTITY = "identity";

const isSame = (content: Buffer, bytes: Bytes): boolean => difference(content, bytes, 0) === undefined;

/** What the harness knows of one file on the server: its contents, and the 200 that each `Accept-Encoding` gets. */
export class RemoteFile {
  private readonly wholes = new Map<string, Representation>();
  /** Versions that were replaced, and that a server may still be serving. */
  private readonly earlier: Representation[] = [];
  /** When the harness last wrote it, at the latest. */
  writtenAt = now();

  /** `isOurs` is false of an existing resource, whose contents are whatever its last full GET gave. */
  constructor(
    public served: ServedFile,
    private bytes: Bytes = contentsOf(served),
    readonly isOurs = true,
  ) {}

  whole(accept = IDENTITY): Representation | undefined {
    return this.wholes.get(accept);
  }

  /** Tells whether a response is a 200 with the version that was written last. */
  isCurrent({ status, content, complete }: HttpResponse): boolean {
    return status === 200 && (!complete || content.length === this.bytes.length) && isSame(content, this.bytes);
  }

  /** Takes in the 200 to a plain GET. Tells whether it differs from the one before, in its validators or its bytes. */
  learn(accept: string, response: HttpResponse): boolean {
    const { fields, content, complete } = response;
    const isCoded = codingOf(fields) !== IDENTITY;
    if (this.earlier.length > 0 && !isCoded && !this.isCurrent(response)) return true;
    const known = this.wholes.get(accept);
    const hasChanged = !this.isOurs && !isCoded && !this.isCurrent(response);
    if (hasChanged && complete) this.bytes = content;
    const data = isCoded && complete ? content : this.bytes;
    this.wholes.set(accept, { file: this.bytes, data, fields });
    const differs = (name: string): boolean => known?.fields?.get(name) !== fields.get(name);
    return (
      hasChanged || ["etag", "last-modified"].some(differs) || (isCoded && !!known && !isSame(content, known.data))
    );
  }

  advance(next: ServedFile): void {
    this.earlier.unshift(this.wholeOrBare(IDENTITY));
    this.wholes.clear();
    this.served = next;
    this.bytes = contentsOf(next);
  }

  /** The representations that a response may lawfully be about, the likeliest first. None if its bytes are unknown. */
  candidates({ fields: asked }: HttpRequest, { status, fields }: HttpResponse): Representation[] {
    const plain = this.wholeOrBare(IDENTITY);
    const negotiated = this.wholeOrBare(asked["Accept-Encoding"] ?? IDENTITY);
    const coding = codingOf(fields);
    const isContent = status === 200 || status === 206;
    if (isContent && coding === codingOf(negotiated.fields)) return [negotiated, ...this.earlier];
    if (isContent && coding !== IDENTITY) return status === 200 ? [{ ...plain, fields: negotiated.fields }] : [];
    // With If-Range, a 206 need not repeat its Content-Encoding (RFC 9110, 15.3.7).
    if (isContent && asked["If-Range"] === undefined) return [plain];
    return [...new Set([negotiated, plain]), ...this.earlier];
  }

  private wholeOrBare(accept: string): Representation {
    return this.wholes.get(accept) ?? { file: this.bytes, data: this.bytes };
  }
}
