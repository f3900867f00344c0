import type { RequirementId } from "../../requirements.ts";
import { codingOf, type HttpFields, type HttpRequest, type HttpResponse, type Ruling } from "./exchange.ts";
import { parseContentRange, parseDate, validatorsOf } from "./fields.ts";
import { isMultipart } from "./multipart.ts";
import { isSameType } from "./partial.ts";

const CACHE_FIELDS = ["ETag", "Cache-Control", "Expires", "Content-Location", "Vary", "Date"];
const REPRESENTATION_FIELDS = ["Content-Type", "Content-Language", "Last-Modified"];
/** Servers read their clock once a second, and a file's time may be rounded up. */
const CLOCK_SLACK_MS = 2_000;

interface Comparison {
  requirement: RequirementId;
  /** Such as "a 206". */
  what: string;
  /** Each must be there if the 200 has it. */
  required: string[];
  /** Each must equal that of the 200, if both have it. */
  equal: string[];
}

function compare(
  ruling: Ruling,
  whole: HttpFields,
  own: HttpFields,
  { requirement, what, ...names }: Comparison,
): void {
  const lacking = names.required.filter((name) => whole.has(name.toLowerCase()) && !own.has(name.toLowerCase()));
  const expected = `${lacking.join(", ")}, as in the 200`;
  ruling.demand(requirement, lacking.length === 0, `${what} lacks the ${lacking[0]} of the 200`, expected, "none");
  for (const name of names.equal) {
    const [a, b] = [whole.get(name.toLowerCase()), own.get(name.toLowerCase())];
    if (a === undefined || b === undefined) continue;
    const same = name === "Content-Type" ? isSameType(a, b) : a === b;
    ruling.demand(requirement, same, `${what} has another ${name} than the 200`, a, b);
  }
}

export function judgePartialFields(ruling: Ruling, whole: HttpFields, request: HttpRequest, own: HttpFields): void {
  ruling.exercised.add("http.partial-fields");
  compare(ruling, whole, own, {
    requirement: "http.partial-fields",
    what: "a 206",
    required: [...CACHE_FIELDS, ...(request.fields["If-Range"] === undefined ? REPRESENTATION_FIELDS : [])],
    equal: ["ETag", "Last-Modified", ...(isMultipart(own) || !own.has("content-range") ? [] : ["Content-Type"])],
  });
}

function judgeNoContent(
  ruling: Ruling,
  id: RequirementId,
  what: string,
  response: HttpResponse,
  length?: number,
): void {
  ruling.demand(id, response.surplus === 0, `${what} has content`, "none", `${response.surplus} bytes`);
  const stated = response.fields.get("content-length");
  if (stated !== undefined && length !== undefined)
    ruling.demand(id, Number(stated) === length, `${what} has a wrong Content-Length`, `${length}`, stated);
}

export function judgeNotModified(ruling: Ruling, whole: HttpFields, response: HttpResponse, length: number): void {
  const [requirement, what] = ["http.not-modified", "a 304"] as const;
  judgeNoContent(ruling, requirement, what, response, length);
  compare(ruling, whole, response.fields, { requirement, what, required: CACHE_FIELDS, equal: ["ETag"] });
}

/** A HEAD whose preconditions hold. */
export function judgeHead(
  ruling: Ruling,
  whole: HttpFields,
  request: HttpRequest,
  response: HttpResponse,
  length: number,
): void {
  const { status, fields } = response;
  const what = "a response to HEAD";
  const isComparable = status === 200 && codingOf(fields) === codingOf(whole);
  const part = status === 206 ? parseContentRange(fields.get("content-range")) : undefined;
  judgeNoContent(ruling, "http.head", what, response, isComparable ? length : part && part.last - part.first + 1);
  if (request.fields.Range !== undefined) {
    ruling.demand("http.head-range", status === 200, "a Range counts in HEAD", "200", `${status}`);
  } else if (ruling.demand("http.head-fields", status === 200, "HEAD gets another status", "200", `${status}`)) {
    const required = ["Content-Type", "Last-Modified"];
    compare(ruling, whole, fields, { requirement: "http.head-fields", what, required, equal: [...required, "ETag"] });
  }
}

export function judgeValidatorForm(ruling: Ruling, fields: HttpFields): void {
  const demand = (holds: boolean, message: string, expected: string, actual: string): boolean =>
    ruling.demand("http.validator-form", holds, message, expected, actual);
  const { tag, modified } = validatorsOf(fields);
  const [etag, lastModified] = [fields.get("etag"), fields.get("last-modified")];
  if (etag !== undefined) demand(!!tag, "an ETag is no entity tag", 'such as "abc" or W/"abc"', etag);
  if (lastModified === undefined) return;
  demand(
    modified !== undefined,
    "a Last-Modified is no HTTP date",
    "such as Sat, 09 Mar 2024 15:04:05 GMT",
    lastModified,
  );
  const isPast = (modified ?? 0) <= (parseDate(fields.get("date")) ?? Infinity) + CLOCK_SLACK_MS;
  demand(isPast, "a Last-Modified is in the future", `no later than ${fields.get("date")}`, lastModified);
}
