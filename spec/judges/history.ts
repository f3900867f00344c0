import { ERROR_CODES, type ErrorCode, type RunTool } from "../protocol.ts";
import { type Fields, fieldsOf, isObject } from "./finding.ts";

/** An answer as it came. Only `body` is needed; the rest is judged where the transport has it. */
export interface Reply {
  /** The envelope, or undefined if the answer was not JSON. */
  body: unknown;
  status?: number;
  /** MCP's flag. */
  isError?: boolean;
  /** The MCP result whose `structuredContent` is the body. */
  mcpResult?: Fields;
  /** The body as it was sent, and its length in bytes. */
  text?: string;
  byteLength?: number;
  /** The Content-Type header, or "" where there is none. */
  contentType?: string;
  /** The Date header, in milliseconds since 1970. */
  date?: number;
}

export type Outcome = "ok" | ErrorCode | "garbage" | "no answer";

export interface Actor {
  workspace: string;
  principal: string;
}

/** One request and what came of it. Times are the harness's own. */
export interface Exchange {
  sentAt: number;
  answeredAt: number;
  /** None where the connection dropped or the wait ran out. The request may then have taken effect or not. */
  reply?: Reply;
  outcome: Outcome;
  /** The result, or no fields. */
  data: Fields;
  /** None for a token that was never issued. */
  actor?: Actor;
  /** It was refused or cut off during a storage failure, so nothing is asked of its form or of its run. */
  excused?: boolean;
}

/** What became of a transfer that was not refused. The exchange itself ends with the answer's head. */
export interface Transferred {
  status: number;
  /** `whole` is a body that ended in order, and `left` one that the harness stopped reading. */
  end: "whole" | "cut off" | "left";
  endedAt: number;
}

export interface CallExchange extends Exchange {
  tool: RunTool;
  transferred?: Transferred;
  input: Fields;
  runId?: string;
  /** The length of the artifact that it is about. */
  byteLength?: number;
}

export interface PageExchange extends Exchange {
  after: number;
  limit: number;
  ofRun?: string;
  items: Fields[];
}

const isErrorCode = (code: unknown): code is ErrorCode => ERROR_CODES.includes(code as ErrorCode);

export function outcomeOf(reply: Reply | undefined): Outcome {
  if (!reply) return "no answer";
  const { error, data } = fieldsOf(reply.body);
  const { code } = fieldsOf(error);
  if (isErrorCode(code)) return code;
  return isObject(data) && !error ? "ok" : "garbage";
}

export const cursorOf = (event: Fields | undefined): number => (typeof event?.cursor === "number" ? event.cursor : 0);
export const isLast = ({ stage }: Fields): boolean => stage === "completed" || stage === "failed";

/** Each run's events, in order, with the runs in the order of their first events. */
export function runsOf(events: Fields[]): Map<unknown, Fields[]> {
  const runs = new Map<unknown, Fields[]>();
  for (const event of events) {
    if (runs.get(event.run_id)?.push(event) === undefined) runs.set(event.run_id, [event]);
  }
  return runs;
}

/** What a run's last event says came of it. */
export function endOf(run: Fields[]): unknown {
  const last = run.findLast(isLast);
  return last?.stage === "completed" ? "ok" : last && (fieldsOf(last.error).code ?? "failed with no code");
}
