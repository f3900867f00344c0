import type { RequirementId } from "../../requirements.ts";
import type { Finding } from "../finding.ts";
import type { Excerpt } from "./align.ts";
import { fault } from "./fault.ts";
import { type Omission, quoted } from "./gaps.ts";
import type { Accounts } from "./numbers.ts";
import type { Reading } from "./reading.ts";
import { hasWordsBeyond, hintsAtMore, statesCut } from "./remarks.ts";
import type { Style } from "./style.ts";
import { type Span, showSpan, type Window } from "./window.ts";

/** A split character moves an edge by up to three bytes, and a count may run from the moved start. */
const SPLIT_SLACK = 3;

/** What is known of the reader, beyond one answer. */
export interface Terms {
  style: Style;
  /** The lengths that the tool states for a window with no count. */
  statedCounts?: number[];
}

/** The window as wide and as narrow as a reader may make it to keep characters whole. */
function tolerated({ file, addressing }: Reading, window: Window, { body }: Excerpt): { outer: Span; inner: Span } {
  const mayMove = !body.binary || addressing.unit !== "bytes";
  const start = mayMove && file.splitsCharacter(window.from) ? SPLIT_SLACK : 0;
  const end = 2 * start || (mayMove && file.splitsCharacter(window.to) ? SPLIT_SLACK : 0);
  return {
    outer: { from: window.from - start, to: window.to + end },
    inner: { from: window.from + start, to: window.to - end },
  };
}

function saysLess({ remarks }: Reading, { style }: Terms, { shown, falseLabel }: Accounts): boolean {
  if (hasWordsBeyond(remarks, style.wordsAtEnd) || statesCut(remarks)) return true;
  if (style.signalsMore && hintsAtMore(remarks)) return true;
  return !falseLabel && (["end", "count", "rest", "total"] as const).some((it) => shown.has(it));
}

const saysCut = ({ remarks }: Reading, { style }: Terms): boolean =>
  statesCut(remarks) || hasWordsBeyond(remarks, style.words);

/** Judges where content begins and ends. */
export function judgeEdges(
  reading: Reading,
  excerpt: Excerpt,
  window: Window,
  terms: Terms,
  accounts: Accounts,
): Finding | undefined {
  const { file, addressing } = reading;
  const { unit = "bytes", kind } = addressing;
  const { outer, inner } = tolerated(reading, window, excerpt);
  const wrong = (requirement: RequirementId, name: string, message: string): Finding =>
    fault(requirement, name, message, showSpan(file, unit, window), showSpan(file, unit, excerpt));
  const blank = ({ from, to }: Span): Finding | undefined => {
    const lost = file.bytes.slice(from, Math.min(to, from + 400));
    const message = "white space at an edge of the window is left out";
    return /^\s+$/.test(lost) ? fault("paging.unaltered", "white space", message, quoted(lost), "nothing") : undefined;
  };

  if (window.to <= window.from) return wrong("paging.position", "empty window", "a window of no units holds content");
  const beginsLate = excerpt.reach.from > inner.from;
  if (beginsLate && kind === "tail" && excerpt.reach.to >= inner.to) {
    const missing = file.positionOf(unit, excerpt.from) - file.positionOf(unit, window.from);
    if (saysCut(reading, terms) || (missing > 1 && saysLess(reading, terms, accounts))) return undefined;
    if (missing > 3) return wrong("paging.says-cut", "short", "it returns less than was asked, and does not say so");
  }
  if (excerpt.from < outer.from || beginsLate) {
    const trimmed = beginsLate && unit === "lines" ? blank({ from: window.from, to: excerpt.reach.from }) : undefined;
    return trimmed ?? wrong("paging.position", "start", "the content does not begin where the window does");
  }
  if (excerpt.to > outer.to) return wrong("paging.position", "end", "the content goes on past the window");
  if (excerpt.reach.to >= inner.to) return undefined;

  const count = file.positionOf(unit, excerpt.reach.to) - file.positionOf(unit, window.from);
  const cutsLine = unit === "lines" && excerpt.reach.to < file.endOfLineAt(excerpt.to - 1);
  if (cutsLine) {
    const isMarked =
      /^[^\n<]*\S/.test(excerpt.footer) || reading.remarks.tokens.some(({ slot }) => /cursor|token|col/.test(slot));
    if (isMarked || saysCut(reading, terms)) return undefined;
    const rest = { from: excerpt.reach.to, to: file.endOfLineAt(excerpt.to - 1) };
    return blank(rest) ?? silentLineCut(reading, rest);
  }
  if (saysLess(reading, terms, accounts)) return undefined;
  if (window.open && terms.statedCounts?.some((it) => Math.abs(it - count) <= SPLIT_SLACK)) return undefined;
  return (
    blank({ from: excerpt.reach.to, to: window.to }) ??
    wrong("paging.says-cut", "short", "it returns less than was asked, and does not say so")
  );
}

function silentLineCut({ file }: Reading, { from }: Span): Finding {
  const line = file.lineAt(from);
  const start = file.offsetOf("lines", line);
  const expected = `all ${file.endOfLineAt(from) - start} bytes of line ${line + 1}, or a sign of the cut`;
  return fault(
    "paging.says-cut",
    "line",
    "a line is cut, and nothing says so",
    expected,
    `its first ${from - start} bytes`,
  );
}

export function judgeOmission(reading: Reading, omission: Omission, terms: Terms): Finding | undefined {
  if (omission.marked || saysCut(reading, terms)) return undefined;
  if (!omission.wholeLines) return silentLineCut(reading, omission);
  const line = reading.file.lineAt(omission.from) + 1;
  const actual = `line ${reading.file.lineAt(omission.to) + 1}`;
  return fault(
    "paging.unaltered",
    "lines left out",
    "lines are left out",
    `line ${line + 1} after line ${line}`,
    actual,
  );
}
