import { difference, lengthOf } from "./content.ts";
import { type HttpResponse, type Representation, type Ruling, type Span, showSpan } from "./exchange.ts";
import { parseContentRange, type RangeRequest } from "./fields.ts";
import { isMultipart, type Part, parseMultipart } from "./multipart.ts";

const overlap = (a: Span, b: Span): boolean => a.first <= b.last && b.first <= a.last;

/** Reads a `Content-Range`, which must be valid whatever content follows it. */
export function judgeLabel(ruling: Ruling, value: string | undefined): ReturnType<typeof parseContentRange> {
  const label = parseContentRange(value);
  const message = `a Content-Range is ${value ? "invalid" : "missing"}`;
  ruling.demand(
    "http.content-range",
    !!label,
    message,
    "bytes FIRST-LAST/LENGTH, with LAST below LENGTH",
    value ?? "none",
  );
  return label;
}

/** Gives the part's span, if its label is true. */
function judgePart(ruling: Ruling, { data }: Representation, part: Part, whole?: HttpResponse): Span | undefined {
  const value = part.fields.get("content-range");
  const label = judgeLabel(ruling, value);
  const demand = (holds: boolean, message: string, expected: string, actual = value ?? "none"): boolean =>
    ruling.demand("http.content-range", holds, message, expected, actual);
  if (!label) return undefined;

  const { first, last, length = data.length } = label;
  const spanned = last - first + 1;
  const held = whole ? lengthOf(whole, spanned) : part.content.length;
  const wrong = difference(part.content, data, first);
  const isTrue =
    demand(length === data.length, "a Content-Range has a wrong complete length", `a length of ${data.length}`) &&
    demand(last < data.length, "a Content-Range runs past the end", `a last position below ${data.length}`) &&
    demand(
      held === spanned,
      "a Content-Range does not span what is sent",
      `${spanned} bytes for ${value}`,
      `${held}`,
    ) &&
    ruling.demand(
      "http.range-bytes",
      !wrong,
      "a part holds wrong bytes",
      `the bytes at ${showSpan(label)}`,
      `${wrong}`,
    );
  if (!isTrue) return undefined;
  ruling.delivered.push({ first, last: first + part.content.length - 1 });
  return label;
}

/** A part may be less than a range, or may join ranges across their gaps. */
function judgeAsked(ruling: Ruling, range: RangeRequest | undefined, sent: Span[]): void {
  if (range && range.form !== "valid") return;
  const asked = range?.spans ?? [];
  const end = Math.max(...asked.map(({ last }) => last));
  const what = range ? (range.count > 1 ? "several ranges" : range.kinds[0]) : "no range";
  for (const part of sent) {
    const begins = asked.some(({ first, last }) => first <= part.first && part.first <= last);
    const fault = asked.length === 0 ? "where none is satisfiable" : begins ? "past its end" : "from another place";
    const expected = asked.length > 0 ? `bytes ${asked.map(showSpan).join(", ")}` : range ? "416, or 200" : "200";
    const message = `a request for ${what} gets bytes ${fault}`;
    ruling.demand(
      "http.range-asked",
      begins && part.last <= end,
      message,
      expected,
      `bytes ${showSpan(part)}`,
      `other bytes for ${what}`,
    );
  }
}

function judgeOrder(ruling: Ruling, asked: Span[], sent: Span[]): void {
  const places = sent.flatMap((part) => {
    const sources = asked.flatMap((span, place) => (overlap(span, part) ? [place] : []));
    return sources.length === 1 ? sources : [];
  });
  const inOrder = places.every((place, at) => place >= (places[at - 1] ?? 0));
  const [expected = "", actual = ""] = [asked, sent].map((spans) => spans.map(showSpan).join(", "));
  ruling.demand("http.part-order", inOrder, "the parts are in another order than was asked", expected, actual);
}

function partsOf(ruling: Ruling, range: RangeRequest | undefined, { fields, content }: HttpResponse): Part[] {
  const parts = parseMultipart(fields.get("content-type") ?? "", content);
  const demand = (holds: boolean, message: string, expected: string, actual: string): boolean =>
    ruling.demand("http.multipart", holds, message, expected, actual);
  demand(range?.form !== "valid" || range.count > 1, "a single range gets multipart", "one part", "multipart");
  const outer = fields.get("content-range");
  demand(!outer, "a multipart response has a Content-Range of its own", "none", `${outer}`);
  const fault = typeof parts === "string" ? parts : "";
  demand(!fault, `the multipart content is malformed: ${fault}`, "well-formed multipart/byteranges", fault);
  return typeof parts === "string" ? [] : parts;
}

/** A 206 to a GET. */
export function judgePartial(
  ruling: Ruling,
  representation: Representation,
  range: RangeRequest | undefined,
  response: HttpResponse,
): void {
  if (!isMultipart(response.fields)) {
    const type = response.fields.get("content-type") ?? "none";
    if (range?.form === "valid" && range.count > 1 && !response.fields.has("content-range")) {
      const message = "several ranges get neither multipart/byteranges nor a Content-Range";
      ruling.demand("http.multipart", false, message, "multipart/byteranges", type);
      return;
    }
    const span = judgePart(ruling, representation, response, response);
    judgeAsked(ruling, range, span ? [span] : []);
  } else if (response.complete) {
    const parts = partsOf(ruling, range, response);
    const sent = parts.flatMap((part) => judgePart(ruling, representation, part) ?? []);
    judgeAsked(ruling, range, sent);
    if (range?.form === "valid" && sent.length > 0) judgeOrder(ruling, range.spans, sent);
    const type = representation.fields?.get("content-type");
    for (const { fields } of parts) {
      const own = fields.get("content-type") ?? "none";
      ruling.demand("http.part-type", !type || isSameType(own, type), "a part lacks the file's type", `${type}`, own);
    }
  }
}

export const isSameType = (a: string, b: string): boolean =>
  a.replace(/[\s"]/g, "").toLowerCase() === b.replace(/[\s"]/g, "").toLowerCase();
