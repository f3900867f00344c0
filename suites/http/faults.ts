import { judgeLabel } from "../../spec/judges/http/partial.ts";
import type { Answer } from "./answer.ts";
import type { Crash } from "./origins/origin.ts";

export const UNTRACED_CRASH = "the server ended while this request and others were under way";

/** What the judge of responses cannot see: that none came, or none that is whole. */
export function judgeFault({ ruling, response, fault }: Answer, mostBytes: number): void {
  const expected = "a whole, well-formed response";
  if (fault?.kind === "malformed")
    ruling.demand("http.message", false, `the response is malformed: ${fault.detail}`, expected, fault.detail);
  else if (fault && response) {
    const label = response.fields.get("content-range");
    if (response.status === 206 && label !== undefined) judgeLabel(ruling, label);
    const declared = response.fields.get("content-length");
    const actual = `${response.content.length} bytes, and then ${fault.detail}`;
    const message = `a ${response.status} ends before its content does`;
    ruling.demand("http.message", false, message, declared ? `${declared} bytes` : expected, actual);
  } else if (fault) {
    const message = fault.kind === "unreachable" ? "the server can no longer be reached" : "a request gets no answer";
    ruling.demand("http.responsive", false, message, expected, fault.detail);
  } else if (response && response.content.length > mostBytes && ruling.findings.length === 0)
    ruling.demand("http.message", false, "the content does not end", expected, `more than ${mostBytes} bytes`);
}

/** `isTraced` tells that no other request was under way. */
export function judgeCrash(answer: Answer, crash: Crash, isTraced: boolean): void {
  answer.crash = crash;
  const { findings } = answer.ruling;
  findings.splice(0, isTraced ? Infinity : 0, {
    requirement: "http.responsive",
    kind: "the server ends",
    message: isTraced ? "a request ends the server" : UNTRACED_CRASH,
    expected: "an answer, from a server that stays up",
    actual: `it ${crash.ending}`,
  });
}
