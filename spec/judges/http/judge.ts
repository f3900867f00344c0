import { judgeConditions, judgeIfRange } from "./conditions.ts";
import { judgeWhole } from "./content.ts";
import { judgeDigests } from "./digests.ts";
import { codingOf, type HttpRequest, type HttpResponse, type Representation, Ruling } from "./exchange.ts";
import { parseRange, validatorsOf } from "./fields.ts";
import { judgeHead, judgeNotModified, judgePartialFields, judgeValidatorForm } from "./metadata.ts";
import { judgePartial } from "./partial.ts";
import { judgeRangeStatus } from "./range-status.ts";

/** Holds one response to all that spec/http.md asks of it, given the representation that it is about. */
export function judgeExchange(representation: Representation, request: HttpRequest, response: HttpResponse): Ruling {
  const ruling = new Ruling();
  const { data, fields: whole } = representation;
  const { method, fields: asked } = request;
  const { status, surplus } = response;
  const validators = validatorsOf(whole);
  const range = asked.Range === undefined ? undefined : parseRange(asked.Range, data.length);
  ruling.exercised.add("http.responsive");

  if (method === "GET" && status !== 304) {
    const message = "more content is sent than is declared";
    if (!ruling.demand("http.message", surplus === 0, message, "nothing after the end", `${surplus} more bytes`))
      return ruling;
  }

  const isServed = judgeConditions(ruling, validators, asked, response);
  if (isServed && method === "HEAD") judgeHead(ruling, whole ?? new Map(), request, response, data.length);
  else if (isServed && (asked["If-Range"] === undefined || judgeIfRange(ruling, validators, asked, status))) {
    // Some servers have no content to send for an empty file, and say that.
    const isWhole = status === 200 || (status === 204 && data.length === 0);
    if (range) judgeRangeStatus(ruling, range, isWhole ? { ...response, status: 200 } : response, data.length);
    else ruling.demand("http.whole", isWhole, "a plain GET does not get 200", "200", `${status}`);
  }
  // A response that has the wrong status is not blamed for what follows from that.
  if (ruling.findings.some(({ requirement }) => requirement !== "http.revalidates")) return ruling;

  if (method === "GET" && status === 200) judgeWhole(ruling, representation, response);
  if (method === "GET" && status === 206) judgePartial(ruling, representation, range, response);
  const isContentRight = ruling.findings.length === 0;
  if (whole && method === "GET" && status === 206) judgePartialFields(ruling, whole, request, response.fields);
  if (whole && status === 304) judgeNotModified(ruling, whole, response, data.length);
  if (status === 200 || status === 206 || status === 304) {
    judgeValidatorForm(ruling, response.fields);
    const isOwnData = method === "GET" && status === 200 && codingOf(response.fields) !== "identity";
    const digested = isOwnData ? (response.complete ? response.content : undefined) : data;
    if (isContentRight) judgeDigests(ruling, request, response, digested);
  }
  return ruling;
}

/** For a response that may be about any of several representations: the ruling that is best for the server. */
export const judgeAmong = (candidates: Representation[], request: HttpRequest, response: HttpResponse): Ruling =>
  candidates
    .map((representation) => judgeExchange(representation, request, response))
    .reduce((best, ruling) => (ruling.findings.length < best.findings.length ? ruling : best));
