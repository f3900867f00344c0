import type { HttpFields, Span } from "./exchange.ts";

const FIELD_LINE = /^([\w!#$%&'*+.^`|~-]+):([^\r\n\0]*)$/;

/** Undefined if any line is no field. */
export function parseFields(lines: string[]): HttpFields | undefined {
  const fields = new Map<string, string>();
  for (const line of lines) {
    const [, given, value = ""] = FIELD_LINE.exec(line) ?? [];
    if (given === undefined) return undefined;
    const name = given.toLowerCase();
    fields.set(name, fields.has(name) ? `${fields.get(name)}, ${value.trim()}` : value.trim());
  }
  return fields;
}

export type RangeRequest =
  | { form: "invalid" | "unknown unit" }
  /** `spans` holds the satisfiable ones of `count` ranges, cut to the length, in the order asked. */
  | { form: "valid"; count: number; spans: Span[]; largest: bigint; kinds: string[] };

/** Reads a `Range` against a representation's length (RFC 9110, 14.1). */
export function parseRange(value: string, length: number): RangeRequest {
  const [, unit, set = ""] = /^([\w!#$%&'*+.^`|~-]+)=(\S.*)$/.exec(value) ?? [];
  if (unit === undefined) return { form: "invalid" };
  if (unit.toLowerCase() !== "bytes") return { form: "unknown unit" };
  const specs = set.split(",");
  const range = {
    form: "valid" as const,
    count: specs.length,
    spans: [] as Span[],
    largest: 0n,
    kinds: [] as string[],
  };
  for (const spec of specs) {
    const [, from = "", to = ""] = /^(\d*)-(\d*)$/.exec(spec.trim()) ?? [];
    if (from + to === "" || (to !== "" && BigInt(from) > BigInt(to))) return { form: "invalid" };
    for (const number of [BigInt(from), BigInt(to)]) if (number > range.largest) range.largest = number;
    const first = from === "" ? Math.max(length - Number(to), 0) : Number(from);
    const last = from === "" || to === "" ? length - 1 : Math.min(Number(to), length - 1);
    if (first <= last) range.spans.push({ first, last });
    range.kinds.push(from === "" ? "a suffix" : to === "" ? "an open range" : "a closed range");
  }
  return range;
}

/** A part's `Content-Range`, if it is valid (RFC 9110, 14.4). */
export function parseContentRange(value = ""): (Span & { length?: number }) | undefined {
  const [, from, to, complete] = /^bytes (\d+)-(\d+)\/(\d+|\*)$/i.exec(value) ?? [];
  const [first, last, length] = [Number(from), Number(to), complete === "*" ? undefined : Number(complete)];
  return first <= last && last < (length ?? Infinity) ? { first, last, length } : undefined;
}

export interface EntityTag {
  weak: boolean;
  /** Without its quotes. */
  opaque: string;
}

const ENTITY_TAG = /(W\/)?"([\x21\x23-\x7e\x80-\xff]*)"/g;

export const parseTags = (list: string): EntityTag[] =>
  [...list.matchAll(ENTITY_TAG)].map(([, weak, opaque = ""]) => ({ weak: weak !== undefined, opaque }));

export const showTag = ({ weak, opaque }: EntityTag): string => `${weak ? "W/" : ""}"${opaque}"`;

/** Undefined unless the value is exactly one entity tag. */
export const parseTag = (value = ""): EntityTag | undefined => parseTags(value).find((tag) => showTag(tag) === value);

/** Milliseconds since 1970, if the value is a date in the one form that a sender may use (RFC 9110, 5.6.7). */
export function parseDate(value = ""): number | undefined {
  const time = Date.parse(value);
  return !Number.isNaN(time) && new Date(time).toUTCString() === value ? time : undefined;
}

/** The same for a date in a request, which may also have the form of RFC 850 or of asctime (RFC 9110, 5.6.7). */
export const parseAnyDate = (value = ""): number | undefined =>
  parseDate(
    value
      .replace(/^(\w{3})\w*day, (\d\d)-(\w{3})-(\d\d) /, (_all, name, day, month, year) => {
        const isFarAhead = 2000 + Number(year) > new Date().getUTCFullYear() + 50;
        return `${name}, ${day} ${month} ${isFarAhead ? 19 : 20}${year} `;
      })
      .replace(
        /^(\w{3}) (\w{3}) ([ \d]\d) (\S+) (\d{4})$/,
        (_all, name, month, day, time, year) => `${name}, ${day.replace(" ", "0")} ${month} ${year} ${time} GMT`,
      ),
  );

export interface Validators {
  tag?: EntityTag;
  modified?: number;
}

export const validatorsOf = (fields?: HttpFields): Validators => ({
  tag: parseTag(fields?.get("etag")),
  modified: parseDate(fields?.get("last-modified")),
});
