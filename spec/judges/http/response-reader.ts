import type { HttpFields, HttpResponse } from "./exchange.ts";
import { parseFields } from "./fields.ts";

const MOST_HEAD_BYTES = 65_536;
const NO_FIELDS: HttpFields = new Map();

type State = "head" | "sized" | "until close" | "chunk size" | "chunk" | "chunk end" | "trailers" | "done";

/**
 * Reads one HTTP/1.1 response as its bytes arrive (RFC 9112). A client library would hide the very faults that are
 * looked for, such as content after the end of the message.
 */
export class ResponseReader {
  /** Why the bytes are no response. */
  malformed?: string;
  contentBytes = 0;
  private state: State = "head";
  private head?: Pick<HttpResponse, "status" | "fields">;
  private trailers = NO_FIELDS;
  private readonly content: Buffer[] = [];
  private remaining = 0;
  private surplus = 0;
  private line = "";
  private lines: string[] = [];
  private lineBytes = 0;

  constructor(private readonly method: string) {}

  get done(): boolean {
    return this.state === "done";
  }

  get fields(): HttpFields | undefined {
    return this.head?.fields;
  }

  /** What has been read, once the header section is whole. */
  response(): HttpResponse | undefined {
    const { head, trailers, surplus, done } = this;
    return head && { ...head, trailers, surplus, complete: done, content: Buffer.concat(this.content) };
  }

  push(bytes: Buffer): void {
    for (let rest = bytes; rest.length > 0 && !this.malformed; ) rest = rest.subarray(this.take(rest));
  }

  /** The server closed the connection in good order. */
  end(): void {
    if (this.state === "until close") this.state = "done";
  }

  private take(bytes: Buffer): number {
    if (this.state === "done") {
      this.surplus += bytes.length;
      return bytes.length;
    }
    if (this.remaining > 0) {
      const piece = bytes.subarray(0, Math.min(this.remaining, bytes.length));
      this.content.push(piece);
      this.contentBytes += piece.length;
      this.remaining -= piece.length;
      if (this.remaining === 0) this.state = this.state === "chunk" ? "chunk end" : "done";
      return piece.length;
    }
    const count = bytes.indexOf("\n") + 1 || bytes.length;
    this.lineBytes += count;
    this.line += bytes.toString("latin1", 0, count);
    if (this.lineBytes > MOST_HEAD_BYTES) this.malformed = "a header section or a chunk's size is too long";
    else if (this.line.endsWith("\n")) this.takeLine(this.line.replace(/\r?\n$/, ""));
    return count;
  }

  private takeLine(line: string): void {
    this.line = "";
    if (this.state === "chunk size") this.takeChunkSize(line);
    else if (this.state === "chunk end") {
      if (line !== "") this.malformed = "a chunk is longer than its size";
      this.state = "chunk size";
    } else if (this.state === "head" && this.lines.length === 0 && !/^HTTP\/1\.\d \d{3}( |$)/.test(line))
      this.malformed = "it does not begin with a status line";
    else if (line !== "") this.lines.push(line);
    else this.takeSection(this.lines.splice(0));
  }

  private takeChunkSize(line: string): void {
    const [, size] = /^([0-9a-f]+)[ \t]*(;|$)/i.exec(line) ?? [];
    if (size === undefined) this.malformed = "a chunk has no size";
    this.lineBytes = 0;
    this.remaining = Number.parseInt(size ?? "0", 16);
    this.state = this.remaining > 0 ? "chunk" : "trailers";
  }

  private takeSection(lines: string[]): void {
    const status = this.state === "head" ? Number(lines.shift()?.slice(9, 12)) : undefined;
    const fields = parseFields(lines);
    if (!fields) this.malformed = "a line of its header is no field";
    else if (status === undefined) [this.trailers, this.state] = [fields, "done"];
    else if (status >= 200) this.beginContent(status, fields);
  }

  private beginContent(status: number, fields: HttpFields): void {
    this.head = { status, fields };
    const length = fields.get("content-length");
    const chunked = /chunked$/i.test(fields.get("transfer-encoding") ?? "");
    if (length !== undefined && !/^\d+$/.test(length)) this.malformed = "its Content-Length is not one whole number";
    else if (this.method === "HEAD" || status === 204 || status === 304) this.state = "done";
    else if (chunked && length !== undefined) this.malformed = "it has both chunks and a Content-Length";
    else if (chunked) this.state = "chunk size";
    else {
      this.remaining = Number(length ?? Infinity);
      this.state = length === undefined ? "until close" : this.remaining > 0 ? "sized" : "done";
    }
  }
}
