import type { Conditions } from "../../fixtures/generators/http-conditions.ts";
import type { Finding } from "../../spec/judges/finding.ts";
import type { HttpRequest, RequestFields, Ruling } from "../../spec/judges/http/exchange.ts";
import type { RequirementId } from "../../spec/requirements.ts";
import type { Connection, Outcome } from "./connection.ts";
import type { Crash } from "./origins/origin.ts";

const ABOUT_CONTENT: RequirementId[] = [
  "http.message",
  "http.whole",
  "http.range-bytes",
  "http.content-range",
  "http.range-asked",
  "http.multipart",
];
export const isAboutContent = ({ requirement }: Finding): boolean => ABOUT_CONTENT.includes(requirement);

const ABOUT_FIELDS: RequirementId[] = [
  "http.partial-fields",
  "http.not-modified",
  "http.validator-form",
  "http.digest",
];
const isAboutFields = ({ requirement }: Finding): boolean => ABOUT_FIELDS.includes(requirement);

/** Its status and its content are right, so that a case can build on it. */
export const isSound = ({ ruling }: Answer): boolean => ruling.findings.every(isAboutFields);

/** A request, with its conditions named by how they stand to the file's validators at the time. */
export interface Question {
  method?: HttpRequest["method"];
  fields?: RequestFields;
  conditions?: Conditions;
  /** A like request was answered rightly, so wrong content here is a failure of this requirement. */
  blame?: RequirementId;
  connection?: Connection;
  /** The harness hangs up after this many bytes. */
  hangUpAfter?: number;
  /** Runs in the middle of the response, which the server may then break off. */
  meanwhile?(): Promise<void>;
}

export interface Answer extends Outcome {
  request: HttpRequest;
  ruling: Ruling;
  crash?: Crash;
  /** The validators that the file was known to have when the request was made. */
  basis: string;
}

const DEPENDENT = { requirement: "http.independent", kind: "wrong content" } as const;

/** Such a bug spoils content in many ways, which are all one kind. */
export function blamed(answer: Answer, requirement: RequirementId, kind = "wrong content"): Answer {
  for (const found of answer.ruling.findings) if (isAboutContent(found)) Object.assign(found, { requirement, kind });
  return answer;
}

/**
 * What stands of a failure that a second try did not show. A server may drop a connection or be overloaded now and
 * then, and the servers behind one URL may differ in their validators.
 */
export function unrepeated(first: Answer, again: Answer, { connection, blame }: Question): Answer | undefined {
  const { response, fault, ruling } = first;
  if (fault ? !(connection && fault.kind === "malformed") : !response || response.status >= 500) return undefined;
  if (connection && response?.status !== 304 && response?.status !== 412) {
    for (const found of ruling.findings) if (!isAboutFields(found)) Object.assign(found, DEPENDENT);
  } else if (response?.status === again.response?.status && blame !== "http.one-version")
    for (const found of ruling.findings)
      if (isAboutContent(found) || found.requirement === blame) Object.assign(found, DEPENDENT);
  // The second try proves nothing if its Range was ignored.
  const wasIgnored = again.response?.status === 200 && response?.status === 206;
  const stands = (found: Finding): boolean =>
    wasIgnored || isAboutContent(found) || found.requirement === "http.independent" || found.requirement === blame;
  ruling.findings.splice(0, Infinity, ...ruling.findings.filter(stands));
  return ruling.findings.length > 0 ? first : undefined;
}
