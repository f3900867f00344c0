import { type HttpResponse, type Ruling, type Span, showSpan } from "./exchange.ts";
import type { RangeRequest } from "./fields.ts";

type ValidRange = Extract<RangeRequest, { form: "valid" }>;

const MOST_RANGES = 16;
const LARGE = 2n ** 31n - 1n;

/** What a server may take for an attack (RFC 9110, 14.2), or for more than any file's offset can be. */
function mayBeRefused({ count, spans, largest }: ValidRange): boolean {
  const ascending = spans.every((span: Span, at) => span.first > (spans[at - 1]?.last ?? -1));
  return count > MOST_RANGES || (count > 2 && !ascending) || largest >= 2n ** 63n;
}

function whatIsAsked({ count, kinds, largest }: ValidRange, length: number): string {
  if (count > 1) return "a request for several ranges";
  if (largest >= LARGE) return "a range with a large number";
  const reach = kinds[0] === "a suffix" ? largest > length : largest >= length;
  return `${kinds[0]}${reach ? " that reaches beyond the file" : ""}`;
}

function judgeRefusal(ruling: Ruling, { status, fields }: HttpResponse, length: number): void {
  const value = fields.get("content-range");
  const expected = `bytes */${length}`;
  const [, stated] = /^bytes \*\/(\d+)$/i.exec(value ?? "") ?? [];
  if (status !== 416) ruling.demand("http.unsatisfiable", false, "the refusal is not a 416", "416", `${status}`);
  else if (ruling.demand("http.unsatisfiable", !!stated, "a 416 does not give the length", expected, value ?? "none"))
    ruling.demand("http.content-range", Number(stated) === length, "a 416 gives a wrong length", expected, `${value}`);
}

/** The status of a GET whose preconditions hold, and whose `Range` therefore counts. */
export function judgeRangeStatus(ruling: Ruling, range: RangeRequest, response: HttpResponse, length: number): void {
  const { status } = response;
  const actual = `${status}`;
  if (range.form !== "valid") {
    const message = `a Range in an unknown unit is ${status === 206 ? "read as bytes" : "an error"}`;
    if (range.form === "unknown unit")
      ruling.demand("http.unknown-unit", status === 200 || status === 416, message, "200 or 416", actual);
    else ruling.demand("http.invalid-range", status < 500, "an invalid Range is a server error", "200 or 4xx", actual);
    return;
  }
  if (range.largest >= LARGE && range.largest > 2 * length) {
    const message = "a large number is a server error";
    if (!ruling.demand("http.large-numbers", status < 500, message, "200, 206 or 416", actual)) return;
  }
  const served = status === 200 || status === 206;
  if (status >= 400 && status < 500 && mayBeRefused(range)) return;
  if (range.spans.length > 0) {
    const expected = `206 with bytes ${range.spans.map(showSpan).join(", ")}, or 200`;
    ruling.demand("http.satisfiable", served, `${whatIsAsked(range, length)} is refused`, expected, actual);
  } else if (served) ruling.exercised.add("http.unsatisfiable");
  else judgeRefusal(ruling, response, length);
}
