import type { Call } from "../../fixtures/msw/index.ts";
import type { Range } from "../../spec/judges/piece.ts";
import { firstFault, isFaulty, type Run } from "./run.ts";

/** A good piece, and the time from which the client is held to have it. */
interface Owed extends Range {
  from: number;
}

const end = ({ offset, length }: Range): number => offset + length;

/** A 1 for each byte that one of the ranges holds. */
export function coverage(size: number, ranges: Range[]): Uint8Array {
  const covered = new Uint8Array(size);
  for (const range of ranges) covered.fill(1, range.offset, end(range));
  return covered;
}

const count = (covered: Uint8Array): number => covered.reduce((sum, bit) => sum + bit, 0);

/**
 * The good pieces of a run that were followed by `graceMs` of peace. Any sooner, a client may not have saved one, or
 * may have dropped it unread along with a call that failed.
 */
export function owedPieces({ calls, code, endedAt }: Run, graceMs: number, inLaterRuns: boolean): Owed[] {
  const upsets = calls.filter(isFaulty).flatMap(({ answeredAt }) => answeredAt ?? []);
  // The first fault is the earliest that it can have given up at.
  const gaveUpAt = inLaterRuns && code === 1 ? (firstFault(calls)?.answeredAt ?? 0) : endedAt;
  return calls.flatMap((call) => {
    const { answer, answeredAt = Infinity } = call;
    const from = answeredAt + graceMs;
    const peaceful = from <= gaveUpAt && !upsets.some((time) => time >= answeredAt && time < from);
    return answer?.gives?.length && !isFaulty(call) && peaceful ? [{ ...answer.gives, from }] : [];
  });
}

/** Whether its ranges overlap of its own choice, before anything has gone wrong. */
function overlapsByChoice({ calls, artifact }: Run): boolean {
  const calmUntil = firstFault(calls)?.answeredAt ?? Infinity;
  const ranges = calls.flatMap(({ range, askedAt }) => (range && askedAt < calmUntil ? [range] : []));
  const distinct = [...new Map(ranges.map((range) => [`${range.offset}/${range.length}`, range])).values()];
  return distinct.reduce((sum, { length }) => sum + length, 0) > count(coverage(artifact.length, distinct));
}

/**
 * A read of what the client had, in successive runs for one artifact. Ranges may overlap, so a read counts only if it
 * repeats an earlier one exactly, or if reads that bring nothing new go over most of what the client had.
 */
export function needlessRead(runs: Run[], graceMs: number): Call | undefined {
  const [first] = runs;
  if (!first) return undefined;
  const size = first.artifact.length;
  for (const [index, run] of runs.entries()) {
    const owed = runs.slice(0, index + 1).flatMap((earlier) => owedPieces(earlier, graceMs, earlier !== run));
    const needless: Call[] = [];
    for (const call of run.calls) {
      const { range, askedAt } = call;
      if (!range?.length) continue;
      const had = owed.filter((it) => it.from <= askedAt && it.offset < end(range) && end(it) > range.offset);
      if (had.some(({ offset, length }) => offset === range.offset && length === range.length)) return call;
      if (had.length > 0 && !coverage(size, had).subarray(range.offset, end(range)).includes(0)) needless.push(call);
    }
    const repeated = needless.flatMap(({ range }) => range ?? []);
    if (count(coverage(size, repeated)) > count(coverage(size, owed)) / 2 && !overlapsByChoice(first))
      return needless[0];
  }
  return undefined;
}
