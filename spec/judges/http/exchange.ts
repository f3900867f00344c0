import type { RequirementId } from "../../requirements.ts";
import type { Finding } from "../finding.ts";

/** Field values by lower-case name. The lines of a repeated field are joined by commas. */
export type HttpFields = ReadonlyMap<string, string>;

export type Condition = "If-Match" | "If-Unmodified-Since" | "If-None-Match" | "If-Modified-Since" | "If-Range";
export type RequestFields = Partial<
  Record<Condition | "Range" | "Accept-Encoding" | "Want-Repr-Digest" | "Want-Content-Digest", string>
>;

export interface HttpRequest {
  method: "GET" | "HEAD";
  fields: RequestFields;
}

export interface HttpResponse {
  status: number;
  fields: HttpFields;
  trailers: HttpFields;
  content: Buffer;
  /** False if the content is only the start of what the server had to send. */
  complete: boolean;
  /** How many bytes followed the end of the message. */
  surplus: number;
}

/** Bytes that need not be in memory. */
export interface Bytes {
  length: number;
  /** Gives fewer than were asked for where the rest is not known. */
  subarray(start: number, end: number): Buffer;
}

export interface Representation {
  file: Bytes;
  /** What ranges count: the file, in this representation's content coding. */
  data: Bytes;
  /** The header of the 200 that gave it, unless it is too large to be asked for whole. */
  fields?: HttpFields;
}

/** The first and the last position, as HTTP counts them. */
export interface Span {
  first: number;
  last: number;
}

/** What the judges made of one exchange. */
export class Ruling {
  readonly findings: Finding[] = [];
  /** The requirements whose situation arose, whether they held or not. */
  readonly exercised = new Set<RequirementId>();
  /** The spans of the representation that the response held, and held truly. */
  readonly delivered: Span[] = [];

  /** The message holds no number. Where one bug can bring several messages, `kind` is what they have in common. */
  demand(
    requirement: RequirementId,
    holds: boolean,
    message: string,
    expected: string,
    actual: string,
    kind = message,
  ): boolean {
    this.exercised.add(requirement);
    if (!holds) this.findings.push({ requirement, message, kind, expected, actual });
    return holds;
  }
}

export const codingOf = (fields?: HttpFields): string => fields?.get("content-encoding")?.toLowerCase() || "identity";

export const showSpan = ({ first, last }: Span): string => `${first}-${last}`;
