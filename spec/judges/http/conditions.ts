import type { RequirementId } from "../../requirements.ts";
import type { HttpResponse, RequestFields, Ruling } from "./exchange.ts";
import { type EntityTag, parseAnyDate, parseDate, parseTag, parseTags, type Validators } from "./fields.ts";

const REQUIREMENT_OF = {
  "If-Match": "http.if-match",
  "If-Unmodified-Since": "http.if-unmodified-since",
  "If-None-Match": "http.if-none-match",
  "If-Modified-Since": "http.if-modified-since",
} as const satisfies Record<string, RequirementId>;
type Precondition = keyof typeof REQUIREMENT_OF;
const PRECONDITIONS = Object.keys(REQUIREMENT_OF) as Precondition[];

export const matches = (list: string, own: EntityTag | undefined, strongly: boolean): boolean =>
  list === "*" ||
  parseTags(list).some(({ weak, opaque }) => opaque === own?.opaque && !(strongly && (weak || own.weak)));

/** How a condition's value stands to the current validators, in words that also tell bugs apart. */
function relation(value: string, { tag, modified = 0 }: Validators): string {
  if (value === "*") return "*";
  const tags = parseTags(value);
  if (tags.length > 0) {
    const what = matches(value, tag, true)
      ? "the current tag"
      : matches(value, tag, false)
        ? "a weak match"
        : "another tag";
    return tags.length > 1 ? `${what} in a list` : what;
  }
  const date = parseDate(value);
  if (date === undefined) return parseAnyDate(value) ? "a date in an obsolete form" : "an invalid date";
  return date === modified ? "the date of Last-Modified" : date < modified ? "an earlier date" : "a later date";
}

/** The status that the preconditions call for, if any, and the one that decides it (RFC 9110, 13.2.2). */
function evaluate(fields: RequestFields, { tag, modified = Number.NaN }: Validators): [status?: number, Precondition?] {
  const { "If-Match": match, "If-None-Match": noneMatch } = fields;
  const dateOf = (name: Precondition): number => parseAnyDate(fields[name]) ?? Number.NaN;
  if (match !== undefined && !matches(match, tag, true)) return [412, "If-Match"];
  if (match === undefined && modified > dateOf("If-Unmodified-Since")) return [412, "If-Unmodified-Since"];
  if (noneMatch !== undefined) return matches(noneMatch, tag, false) ? [304, "If-None-Match"] : [];
  return modified <= dateOf("If-Modified-Since") ? [304, "If-Modified-Since"] : [];
}

/** The field, if any, whose date was to be ignored and would explain a needless 412 or transfer. */
function dateToIgnore(fields: RequestFields, expected: number | undefined, status: number): Precondition | undefined {
  const unmodified = fields["If-Unmodified-Since"];
  const isIgnored = unmodified !== undefined && (fields["If-Match"] !== undefined || !parseAnyDate(unmodified));
  if (isIgnored && expected !== 412 && (status === 412 || status === 400)) return "If-Unmodified-Since";
  const both = fields["If-None-Match"] !== undefined && fields["If-Modified-Since"] !== undefined;
  return both && expected === 304 && status !== 304 && status !== 412 ? "If-Modified-Since" : undefined;
}

/** Judges all preconditions but `If-Range`. Tells whether the request was then to be served, and was. */
export function judgeConditions(
  ruling: Ruling,
  validators: Validators,
  asked: RequestFields,
  { status, fields: answered }: HttpResponse,
): boolean {
  const stopped = status === 304 || status === 412;
  const present = PRECONDITIONS.filter((name) => asked[name] !== undefined);
  const [first] = present;
  if (first === undefined) return true;

  const isIntermediary = answered.has("age") || answered.has("via");
  const ignorable = isIntermediary && status !== 412 ? { "If-Match": undefined, "If-Unmodified-Since": undefined } : {};
  const [expected, decider = first] = evaluate({ ...asked, ...ignorable }, validators);
  const holds = expected ? status === expected : !stopped && (asked.Range !== undefined || status < 400);
  const demand = (requirement: RequirementId, message: string, kind = message): boolean =>
    ruling.demand(
      requirement,
      holds,
      message,
      `${expected ?? (asked.Range ? "206, 416 or 200" : 200)}`,
      `${status}`,
      kind,
    );
  const outcome = stopped ? `gets ${status}` : status < 400 || status === 416 ? "is served" : "is an error";
  const described = (name: Precondition): string => `${name} with ${relation(asked[name] ?? "", validators)}`;

  if (dateToIgnore(asked, expected, 412) || dateToIgnore(asked, expected, 200))
    ruling.exercised.add("http.ignored-dates");
  const ignored = dateToIgnore(asked, expected, status);
  const revalidation = expected === 304 && decider === "If-Modified-Since";
  // A server may honour only the exact date of its own Last-Modified (RFC 9110, 13.1.3).
  if (revalidation && !stopped && status < 500 && parseDate(asked[decider]) !== validators.modified) return true;
  if (ignored) demand("http.ignored-dates", `${present.length > 1 ? "a superseded" : "an invalid"} ${ignored} counts`);
  else if (present.length > 1 || asked.Range !== undefined) {
    const deciding = expected ? `a false ${decider}` : "true preconditions";
    const kind = `a request with ${deciding} and ${present.length > 1 ? "others" : "a Range"}`;
    demand("http.precedence", `${kind} ${outcome}`, kind);
  } else if (revalidation && status < 400) demand("http.revalidates", `${described(first)} ${outcome}`);
  else demand(REQUIREMENT_OF[first], `${described(first)} ${outcome}`);
  return holds && !stopped;
}

/** Tells whether the `Range` counts (RFC 9110, 13.1.5). */
export function judgeIfRange(ruling: Ruling, validators: Validators, asked: RequestFields, status: number): boolean {
  const { "If-Range": value = "", Range: range } = asked;
  const isCurrent = parseTag(value) ? matches(value, validators.tag, true) : parseDate(value) === validators.modified;
  if (range !== undefined && isCurrent && status !== 304 && status !== 412) return true;
  const what = range === undefined ? "no Range" : relation(value, validators);
  const message = `If-Range with ${what} ${status === 206 || status === 416 ? "lets the Range count" : "is not served"}`;
  ruling.demand("http.if-range", status === 200, message, "200, with the whole file", `${status}`);
  return false;
}
