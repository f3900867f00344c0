import { cut, type Finding } from "../finding.ts";
import { type Excerpt, endOf, type Fragment, LINE_END } from "./align.ts";
import type { FileText } from "./file-text.ts";
import { MARK, toText } from "./marks.ts";
import { isCutMark } from "./remarks.ts";
import type { Style } from "./style.ts";
import type { Span } from "./window.ts";

const CONTEXT_BYTES = 16;
const MOST_SHOWN = 120;

/** Content that is left out between two fragments. */
export interface Omission extends Span {
  /** The reader put something in its place. */
  marked: boolean;
  wholeLines: boolean;
}

export const quoted = (bytes: string): string =>
  cut(JSON.stringify(toText(bytes.slice(0, 4 * MOST_SHOWN))), MOST_SHOWN).replace(
    /[\u0085\u00a0\u2028\u2029\ufeff]/g,
    (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** Whether the rows that stand between two fragments are those of the file, apart from what frames each line. */
function keepsRows(rows: string[], shown: string[], framed: boolean): boolean {
  const last = rows.length - 1;
  const keeps = (row: string, index: number): boolean => {
    const got = shown[index] ?? "";
    if (!framed || last === 0) return got === row;
    return index === 0 ? got.startsWith(row) : index === last ? got.endsWith(row) : got.includes(row);
  };
  return rows.length === shown.length && rows.every(keeps);
}

/** Whether a long line goes on in a further row, which the reader has set apart from a new line. */
function isWrapped([row = "", ...rows]: string[], [end = "", next, ...shown]: string[], joined = false): boolean {
  if (next === undefined) return false;
  // A further row that holds nothing of the line is an added line.
  const latest = row.length - (rows.length > 0 && !joined ? 1 : 0);
  const splits = Array.from({ length: Math.min(latest, MOST_SHOWN) + 1 }, (_, at) => at);
  const kept = splits.some((at) => end.startsWith(row.slice(0, at)) && next.endsWith(row.slice(at)));
  const isSetApart = joined || end.length + next.length > row.length;
  return kept && isSetApart && keepsRows(["", ...rows], ["", ...shown], true);
}

function alteration(file: FileText, { body }: Excerpt, before: Fragment, after: Fragment): Finding {
  const from = Math.max(before.from, file.startOfCharacter(before.to - CONTEXT_BYTES));
  const to = Math.min(after.to, file.startOfCharacter(after.from + CONTEXT_BYTES));
  const lost = toText(file.bytes.slice(before.to, after.from));
  const isMangled = /^[\p{L}\p{So}]/u.test(lost) && (lost.codePointAt(0) ?? 0) > 0x7f;
  const isOutOfOrder = after.from < before.to;
  const kind = isOutOfOrder ? "order" : /^\s*$/.test(lost) ? "white space" : "text";
  return {
    requirement: isMangled ? "paging.characters" : "paging.unaltered",
    kind: isMangled ? "mangled" : kind,
    message: isOutOfOrder
      ? "content is repeated or out of order"
      : `${isMangled ? "a character" : kind} is changed, added or left out`,
    expected: `${quoted(file.bytes.slice(from, Math.max(to, before.to + CONTEXT_BYTES)))}, in line ${file.lineAt(from) + 1}`,
    actual: quoted(body.bytes.slice(before.at + from - before.from, after.at + to - after.from)),
  };
}

/** What was left out, if the gap is a cut and not an alteration. */
function omissionOf(file: FileText, { from, to }: Span, shown: string[], style: Style): Omission | undefined {
  const lost = file.bytes.slice(from, to);
  const [restOfLine = "", ...rows] = lost.split(LINE_END, 3);
  const cutsLine = /[a-z0-9]/.test(restOfLine) && (rows.length > 0 || MARK.test(lost));
  if (!cutsLine && !MARK.test(lost)) return undefined;
  const marks = cutsLine ? shown.slice(0, rows.length > 0 ? -1 : undefined) : shown.slice(1, -1);
  // What closes each line, such as an end tag, marks no cut.
  const isMark = (row: string): boolean =>
    isCutMark(row) || (style.framesLines ? /^[^<]*[^\s\d|:<]{2}/ : /\S/).test(row);
  const marked = marks.some(isMark);
  if (!marked && cutsLine && rows.length === 0) return undefined;
  return { from, to, marked, wholeLines: !cutsLine };
}

/** Judges what stands between the fragments of an excerpt. */
export function judgeGaps(
  file: FileText,
  excerpt: Excerpt,
  style: Style,
): { altered?: Finding; omissions: Omission[] } {
  const omissions: Omission[] = [];
  for (const [index, after] of excerpt.fragments.entries()) {
    const before = excerpt.fragments[index - 1];
    if (!before) continue;
    const shown = excerpt.body.bytes.slice(endOf(before), after.at).split(LINE_END);
    if (after.from >= before.to) {
      const rows = file.bytes.slice(before.to, after.from).split(LINE_END, shown.length + 1);
      if (keepsRows(rows, shown, style.framesLines) || isWrapped(rows, shown, excerpt.body.joined)) continue;
      const omission = omissionOf(file, { from: before.to, to: after.from }, shown, style);
      if (omission) omissions.push(omission);
      if (omission) continue;
    }
    return { altered: alteration(file, excerpt, before, after), omissions };
  }
  return { omissions };
}
