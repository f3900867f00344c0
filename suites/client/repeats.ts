import type { Call } from "../../fixtures/msw/index.ts";
import type { Range } from "../../spec/judges/piece.ts";
import { CLIENT_UNSAVED_BYTES, MAX_RANGE_BYTES } from "../../spec/limits.ts";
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
  return calls.flatMap(goodPiecesOf).flatMap(({ offset, length, sentAt }) => {
    const from = sentAt + graceMs;
    const peaceful = from <= gaveUpAt && !upsets.some((time) => time >= sentAt && time < from);
    return length > 0 && peaceful ? [{ offset, length, from }] : [];
  });
}

/** Of a body that a fault held up, a client may not have saved the end. */
function goodPiecesOf(call: Call): (Range & { sentAt: number })[] {
  const { answer, answeredAt = Infinity, lead } = call;
  return [
    ...(lead ? [{ ...lead, length: lead.length - CLIENT_UNSAVED_BYTES }] : []),
    ...(answer?.gives && !isFaulty(call) ? [{ ...answer.gives, sentAt: answeredAt }] : []),
  ];
}

/** A transfer asks again, even if it brings something new, once transfers go over most of what the client had. */
function needlessTransfer({ calls, artifact }: Run, owed: Owed[]): Call | undefined {
  const asked: Range[] = [];
  return calls.find(({ tool, range, askedAt }) => {
    if (tool !== "transfer" || !range) return false;
    const had = owed.filter(({ from }) => from <= askedAt);
    for (const piece of had) {
      const offset = Math.max(piece.offset, range.offset);
      asked.push({ offset, length: Math.min(end(piece), end(range)) - offset });
    }
    if (!asked.some(({ length }) => length > 0)) return false;
    const repeated = count(coverage(artifact.length, asked));
    return repeated >= MAX_RANGE_BYTES && repeated > count(coverage(artifact.length, had)) / 2;
  });
}

/** Whether its ranges overlap of its own choice, before anything has gone wrong. */
function overlapsByChoice({ calls, artifact }: Run): boolean {
  const calmUntil = firstFault(calls)?.answeredAt ?? Infinity;
  const ranges = calls.flatMap(({ tool, range, askedAt }) =>
    range && tool !== "transfer" && askedAt < calmUntil ? [range] : [],
  );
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
    const transfer = needlessTransfer(run, owed);
    if (transfer) return transfer;
    const needless: Call[] = [];
    for (const call of run.calls) {
      const { range, askedAt } = call;
      if (!range?.length || call.tool === "transfer") continue;
      const had = owed.filter((it) => it.from <= askedAt && it.offset < end(range) && end(it) > range.offset);
      if (had.some(({ offset, length }) => offset === range.offset && length === range.length)) return call;
      if (had.length > 0 && !coverage(size, had).subarray(range.offset, end(range)).includes(0)) needless.push(call);
    }
    const repeated = needless.flatMap(({ range }) => range ?? []);
    if (
      repeated.length > 0 &&
      count(coverage(size, repeated)) > count(coverage(size, owed)) / 2 &&
      !overlapsByChoice(first)
    )
      return needless[0];
  }
  return undefined;
}
