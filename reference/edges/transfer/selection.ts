import type { IncomingHttpHeaders } from "node:http";
import type { Span } from "../../core/storage.ts";

/** A list may have empty members. Any other unit, a malformed range and several ranges are ignored. */
const ONE_RANGE = /^bytes=[ \t,]*(\d*)-(\d*)[ \t,]*$/i;
const ENTITY_TAG = /(?:W\/)?"[^"]*"/g;

export interface Selection {
  status: 200 | 206 | 304 | 412 | 416;
  /** What a 200 or a 206 describes. */
  span?: Span;
}

const names = (list: string, ...tags: string[]): boolean =>
  list === "*" || (list.match(ENTITY_TAG) ?? []).some((tag) => tags.includes(tag));

/** Preconditions and `Range`, in the order of RFC 9110, section 13.2.2. There is no date that one could be held to. */
export function select(headers: IncomingHttpHeaders, etag: string, size: number): Selection {
  const { "if-match": ifMatch, "if-none-match": ifNoneMatch, "if-range": ifRange = etag, range = "" } = headers;
  if (ifMatch !== undefined && !names(ifMatch, etag)) return { status: 412 };
  if (ifNoneMatch !== undefined && names(ifNoneMatch, etag, `W/${etag}`)) return { status: 304 };
  return (ifRange === etag && selectRange(range, size)) || { status: 200, span: { offset: 0, length: size } };
}

function selectRange(range: string, size: number): Selection | undefined {
  const [, first, last] = ONE_RANGE.exec(range) ?? [];
  if (!first && !last) return undefined;
  if (first && last && BigInt(last) < BigInt(first)) return undefined;
  // A suffix of an empty artifact is satisfiable, and no Content-Range can describe it.
  if (!first && size === 0 && Number(last) > 0) return undefined;
  const offset = first ? Number(first) : Math.max(size - Number(last), 0);
  const end = first && last ? Math.min(Number(last) + 1, size) : size;
  return offset < size ? { status: 206, span: { offset, length: end - offset } } : { status: 416 };
}
