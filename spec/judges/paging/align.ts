import type { FileText } from "./file-text.ts";
import { MARK, toText } from "./marks.ts";
import type { Body } from "./unpack.ts";
import type { Span } from "./window.ts";

export const LINE_END = /\r\n|\n|\r/;
const LONGEST_MARK = 24;
/** How far past its last mark an answer is searched for blank lines and the like. */
const EDGE_BYTES = 400;
/** How much wider than its neighbour's the number of a blank line may be written. */
const GUTTER_SLACK = 6;

/** A part of one line that an answer holds exactly. */
export interface Fragment extends Span {
  /** Where it begins in the answer. */
  at: number;
}

/** What of a file a body holds. Its span is certain, since it begins and ends with what no reader would add. */
export interface Excerpt extends Span {
  body: Body;
  fragments: Fragment[];
  /** The span with the white space and punctuation around it, which may be content or the reader's own. */
  reach: Span;
  /** The reader's own text before and after the content. */
  header: string;
  footer: string;
}

export const endOf = ({ at, from, to }: Fragment): number => at + to - from;

/** Whether a byte of a generated file is one that no reader would put next to content. */
const isInk = (byte: string | undefined): boolean => byte !== undefined && /[a-z0-9~\x80-\xff]/.test(byte);
const isLineEnd = (byte: string | undefined): boolean => byte === undefined || byte === "\n" || byte === "\r";

function fragmentsOf(file: FileText, { bytes, binary }: Body): Fragment[] {
  const fragments: Fragment[] = [];
  const marks = new RegExp(MARK, "g");
  const isEdge = (offset: number): boolean => binary || !file.splitsCharacter(offset);
  for (let match = marks.exec(bytes); match; match = marks.exec(bytes)) {
    const previous = fragments.at(-1);
    const found = match[1] === file.tag ? file.find(match[0], Number(match[2])) : -1;
    if (found < 0 || (previous && marks.lastIndex <= endOf(previous))) continue;
    // What follows a gap may begin as the gap does, so the fragment before gives way to this mark.
    if (previous) previous.to -= Math.max(0, endOf(previous) - match.index);
    const shift = match.index - found;
    const agrees = (offset: number): boolean =>
      !isLineEnd(file.bytes[offset]) && file.bytes[offset] === bytes[offset + shift];
    let [from, to] = [found, found + match[0].length];
    while (from + shift > (previous ? endOf(previous) : 0) && agrees(from - 1)) from--;
    while (agrees(to)) to++;
    while (!isInk(file.bytes[from]) || !isEdge(from)) from++;
    while (!isInk(file.bytes[to - 1]) || !isEdge(to)) to--;
    fragments.push({ from, to, at: from + shift });
    marks.lastIndex = Math.max(marks.lastIndex, to + shift - LONGEST_MARK);
  }
  return fragments;
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/**
 * How much of the file's text after a fragment the answer's text after it holds, and what is left of the latter. Each
 * further row may have up to `margin` characters of the reader's own, such as its number.
 */
function held(text: string, shown: string, margin: number): { length: number; rest: string } {
  const [rows, shownRows] = [text.split(/(\r\n|\n\r|\n|\r)/), shown.split(/\r\n|\n\r|\n|\r/)];
  let [length, index] = [0, 0];
  const notices: string[] = [];
  const result = (more: number, left: string): { length: number; rest: string } => ({
    length: length + more,
    rest: [...notices, left, ...shownRows.slice(index + 1)].join("\n"),
  });
  for (let row = 0; ; row += 2, index++) {
    const [wanted = "", got = "", following = shownRows[index + 1]] = [rows[row], shownRows[index]];
    const starts = Array.from({ length: row === 0 ? 1 : margin + 1 }, (_, start) => start);
    const lengths = starts.map((start) => sharedLength(wanted, got.slice(start)));
    const most = Math.max(...lengths);
    // What stands in the row of a blank line is that line's number, and no header or footer.
    const isNumberAlone = row > 0 && margin > 0 && wanted.trim() === "";
    const left = isNumberAlone ? "" : got.slice(most === 0 ? 0 : lengths.indexOf(most) + most);
    const isWrapped = row === 0 && most < wanted.length && margin > 0 && following?.endsWith(wanted.slice(most));
    if (isWrapped) index++;
    else if (most < wanted.length) return result(most, left);
    const [next, nextShown] = [rows[row + 2], shownRows[index + 1]];
    if (next === undefined || nextShown === undefined) return result(wanted.length, isWrapped ? "" : left);
    const surplus = nextShown.length - next.length;
    const isOtherRow = next.trim() === "" && (surplus > margin || (margin > 0 && nextShown === ""));
    if (isOtherRow) return result(wanted.length, left);
    // A notice may share the row of the last line.
    if (left.length > margin && !isWrapped) notices.push(left);
    length += wanted.length + (rows[row + 1]?.length ?? 0);
  }
}

const reversed = (text: string): string => [...text].reverse().join("");

/** The reader's own text in the row of a fragment, before it. */
export function gutterOf({ bytes }: Body, { at }: Fragment): string {
  const before = bytes.slice(Math.max(0, at - EDGE_BYTES), at);
  return before.split(LINE_END).at(-1) ?? "";
}

/** Finds a file's content in a body, by its marks. */
export function align(file: FileText, body: Body): Excerpt | undefined {
  const fragments = fragmentsOf(file, body);
  const [first, last] = [fragments[0], fragments.at(-1)];
  if (!first || !last) return undefined;
  const gutter = gutterOf(body, last);
  const suffix = fragments.length > 1 ? (body.bytes.slice(endOf(first), last.at).split(LINE_END, 1)[0] ?? "") : "";
  const margin = /\d/.test(gutter) || (fragments.length > 1 && /\S/.test(gutter)) ? gutter.length + GUTTER_SLACK : 0;
  const wide = margin && margin + Math.min(suffix.length, EDGE_BYTES);

  const after = held(file.bytes.slice(last.to, last.to + EDGE_BYTES), body.bytes.slice(endOf(last)), wide);
  const textBefore = file.bytes.slice(Math.max(0, first.from - EDGE_BYTES), first.from);
  const lead = body.bytes.slice(0, first.at);
  const before = held(reversed(textBefore), reversed(lead.slice(-4 * EDGE_BYTES)), wide);
  const header = lead.slice(0, -4 * EDGE_BYTES) + reversed(before.rest);
  // The line end after the last line may be left out.
  const to = last.to + after.length;
  const lineEnd = /^(\r\n|\n|\r)/.exec(file.bytes.slice(to, to + 2))?.[0].length ?? 0;
  return {
    body,
    fragments,
    from: first.from,
    to: last.to,
    reach: { from: first.from - before.length, to: to + lineEnd },
    header: toText(header),
    footer: toText(after.rest),
  };
}
