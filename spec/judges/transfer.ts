import { ID_PATTERN } from "../patterns.ts";
import { RUN_ID_HEADER } from "../protocol.ts";
import type { RequirementId } from "../requirements.ts";
import type { Handle } from "../schemas/calls.ts";
import { type Finding, finding } from "./finding.ts";
import { matches } from "./http/conditions.ts";
import { parseDigests } from "./http/digests.ts";
import type { HttpFields, RequestFields, Span } from "./http/exchange.ts";
import { parseContentRange, parseRange } from "./http/fields.ts";

export interface Head {
  status: number;
  fields: HttpFields;
}

/** The statuses of a transfer that was admitted. Any other comes with an envelope. */
export const ADMITTED = [200, 206, 304, 412, 416];
export const hasContent = (status: number): boolean => status === 200 || status === 206;

/** Types that a browser runs, and those for which it looks at the content to decide. */
const ACTIVE_TYPE =
  /^(|text\/html|(text|application)\/(xml|xsl)|.*\+xml|multipart\/.*|(unknown|application)\/unknown|\*\/\*)$/;

function forbidsScripts(policy: string): boolean {
  const directives = new Map(
    policy
      .split(";")
      .map((it) => it.trim().split(/\s+/))
      .reverse()
      .map(([name = "", ...values]) => [name, values]),
  );
  const allowed = directives.get("sandbox");
  const sources = directives.get("script-src") ?? directives.get("default-src");
  return (
    (allowed !== undefined && !(allowed.includes("allow-scripts") && allowed.includes("allow-same-origin"))) ||
    sources?.every((it) => it === "'none'") === true
  );
}

export function isInert(fields: HttpFields): boolean {
  const field = (name: string): string => fields.get(name)?.toLowerCase() ?? "";
  return (
    /^attachment\s*(;|$)/.test(field("content-disposition")) ||
    field("content-security-policy").split(",").some(forbidsScripts) ||
    !ACTIVE_TYPE.test(field("content-type").replace(/\s*;.*/, ""))
  );
}

/** The bytes that a head announces, if it announces any that the artifact has. */
export function spanOf({ status, fields }: Head, size: number): Span | undefined {
  const span = status === 206 ? parseContentRange(fields.get("content-range")) : { first: 0, last: size - 1 };
  return hasContent(status) && span && span.last < size ? span : undefined;
}

interface Due {
  statuses: number[];
  requirement: RequirementId;
  /** What was asked, with nothing that varies from case to case. */
  what: string;
  span?: Span;
}

/** The request has at most one range, in a valid form. */
function dueFor(asked: RequestFields, { artifact_sha256, byte_length }: Handle): Due {
  const tag = { weak: false, opaque: artifact_sha256 };
  const { "If-Match": match, "If-Range": ifRange, Range } = asked;
  const conditional = (what: string, status: number): Due => ({
    statuses: [status],
    requirement: "transfer.conditions",
    what,
  });
  if (match !== undefined && !matches(match, tag, true)) return conditional("a false If-Match", 412);
  if (Range !== undefined && ifRange !== undefined && !matches(ifRange, tag, true))
    return conditional("a false If-Range", 200);

  const isConditional = match !== undefined || ifRange !== undefined;
  const range = Range === undefined ? undefined : parseRange(Range, byte_length);
  if (range?.form !== "valid")
    return isConditional
      ? conditional("a true precondition", 200)
      : { statuses: [200], requirement: "transfer.bytes", what: "no Range" };
  const [span] = range.spans;
  return {
    statuses: span ? [206] : [416, 200],
    requirement: isConditional ? "transfer.conditions" : "transfer.range",
    what: `${span ? range.kinds[0] : "an unsatisfiable range"}${isConditional ? " and a true precondition" : ""}`,
    span,
  };
}

function* judgeLabel({ fields }: Head, asked: Span, size: number): Iterable<Finding> {
  const value = fields.get("content-range");
  const { first, last = Infinity, length = size } = parseContentRange(value) ?? {};
  if (first !== asked.first || last > asked.last || length !== size) {
    const expected = `bytes ${asked.first}-${asked.last}/${size}, or an earlier end`;
    yield finding("transfer.range", "a 206 is labelled as other bytes than were asked for", expected, value ?? "none");
  }
}

function* judgeValidators({ fields }: Head, { artifact_sha256 }: Handle): Iterable<Finding> {
  const [tag, digest] = [fields.get("etag"), fields.get("repr-digest")];
  if (tag !== `"${artifact_sha256}"`)
    yield finding("transfer.validators", "the ETag is wrong", `"${artifact_sha256}"`, tag ?? "none");
  const sha256 = Buffer.from(artifact_sha256, "hex");
  if (
    !parseDigests(digest ?? "")
      ?.get("sha-256")
      ?.equals(sha256)
  ) {
    const expected = `sha-256=:${sha256.toString("base64")}:`;
    yield finding("transfer.validators", "the Repr-Digest is wrong", expected, digest ?? "none");
  }
}

/** Judges the head of a transfer that was admitted. */
export function* judgeTransferHead(asked: RequestFields, head: Head, artifact: Handle): Iterable<Finding> {
  const { status, fields } = head;
  const { statuses, requirement, what, span } = dueFor(asked, artifact);
  const mayBeFresh =
    statuses[0] !== 412 &&
    matches(asked["If-None-Match"] ?? "", { weak: false, opaque: artifact.artifact_sha256 }, false);
  if (!statuses.includes(status) && !(mayBeFresh && status === 304)) {
    const message = `a transfer with ${what} gets ${status}`;
    yield { ...finding(requirement, message, statuses.join(" or "), String(status)), kind: message };
  } else if (status === 206 && span) yield* judgeLabel(head, span, artifact.byte_length);
  if (!hasContent(status)) return;
  yield* judgeValidators(head, artifact);
  if (!isInert(fields)) {
    const actual = `Content-Type: ${fields.get("content-type") ?? "none"}, and nothing that keeps it from running`;
    yield finding(
      "transfer.inert",
      "a browser would run the content",
      "such as Content-Disposition: attachment",
      actual,
    );
  }
}

export function* judgeRunHeader({ status, fields }: Head): Iterable<Finding> {
  const id = fields.get(RUN_ID_HEADER);
  if (!ID_PATTERN.test(id ?? ""))
    yield finding("transfer.run", `a ${status} does not name its run`, "an id in Rangecheck-Run-Id", id ?? "none");
}
