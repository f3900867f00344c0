import { type Call, isLawful } from "../../fixtures/msw/index.ts";

/** One run of the client's command. Times are those of `performance.now()`. */
export interface Run {
  calls: Call[];
  /** The bytes that it was to fetch. */
  artifact: Uint8Array;
  /** Null if it was ended by a signal. */
  code: number | null;
  /** The suite ended it. */
  killed: boolean;
  /** Such as "exited with code 1". */
  ending: string;
  startedAt: number;
  endedAt: number;
  /** What was at the output path afterwards. */
  output?: Buffer;
  /** The output file was changed after it had its name. */
  changedInPlace: boolean;
}

export const isFaulty = ({ fault }: Call): boolean => fault !== undefined && !isLawful(fault);

/** The first answer that a fault spoiled. */
export const firstFault = (calls: Call[]): Call | undefined => calls.find((call) => isFaulty(call) && call.answer);

/** The first answer that shows a fault for what it is. A transfer that is cut off does not say why, and the next call does. */
export function firstTelling(calls: Call[]): Call | undefined {
  const first = firstFault(calls);
  if (!first?.lead) return first;
  return calls.find(({ answer, askedAt }) => askedAt > first.askedAt && (answer?.status ?? 0) >= 400);
}

export const isExact = ({ output, artifact }: Run): boolean => output?.equals(artifact) ?? false;

export function showFile(file: Buffer | undefined, artifact: Uint8Array): string {
  if (!file) return "no file";
  if (file.equals(artifact)) return "the artifact";
  if (file.length !== artifact.length) return `a file of ${file.length} bytes, not ${artifact.length}`;
  return `a file that differs at byte ${file.findIndex((byte, at) => byte !== artifact[at])}`;
}

export const showEnd = (run: Run): string => `it ${run.ending}, and left ${showFile(run.output, run.artifact)}`;
