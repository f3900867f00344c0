import type { Finding } from "../finding.ts";
import type { Excerpt } from "./align.ts";
import { fault } from "./fault.ts";
import type { FileText, Unit } from "./file-text.ts";
import { MARK } from "./marks.ts";
import type { Reading } from "./reading.ts";
import { hasWordsBeyond, type Remarks, statesCut } from "./remarks.ts";
import { showSpan } from "./window.ts";

/** A line of which this much was shown is a long one, whose rest a reader may leave out if it says so. */
const LONG_LINE_BYTES = 80;

/** Whether a page's last line is long, and was cut with a sign. */
function endsInCutLine({ file, remarks }: Reading, { to, reach, footer }: Excerpt): boolean {
  const isLong = to - file.offsetOf("lines", file.lineAt(to - 1)) >= LONG_LINE_BYTES;
  return isLong && reach.to < file.endOfLineAt(to - 1) && (statesCut(remarks) || /^[^\n]*\S/.test(footer));
}

/** Whether pages that hold no mark hold this short stretch between them. */
function holdScraps(pages: Reading[], bytes: string): boolean {
  const scraps = pages.flatMap(({ unpacked }) => unpacked.scraps);
  const holds = (row: string): boolean => scraps.some((scrap) => scrap.includes(row));
  return pages.length > 0 && !MARK.test(bytes) && (pages.length > 1 || bytes.split(/\s+/).every(holds));
}

/** Judges whether pages, in the order in which they were read, give the file from its start. */
export function judgeSequence(
  file: FileText,
  unit: Unit | undefined,
  pages: Reading[],
  ended: boolean,
): Finding | undefined {
  let [to, reach, excused] = [0, 0, 0];
  let unmarked: Reading[] = [];
  const gap = (end: number, kind: string, message: string): Finding | undefined =>
    end <= Math.max(reach, excused) || holdScraps(unmarked, file.bytes.slice(reach, Math.min(end, reach + 4096)))
      ? undefined
      : fault(
          "paging.whole",
          kind,
          message,
          "all of the file",
          `no page holds ${showSpan(file, unit, { from: reach, to: end })}`,
        );
  for (const page of pages) {
    const { excerpt } = page;
    if (!excerpt) {
      unmarked.push(page);
      continue;
    }
    // A line that was shown in part may be shown again from its start.
    const lineStart = file.offsetOf("lines", file.lineAt(to - 1));
    const restartsLine = unit === "lines" && excerpt.reach.from <= lineStart && excerpt.from >= lineStart;
    if (excerpt.from < to && !(restartsLine && reach < file.endOfLineAt(to - 1))) {
      const actual = `two pages hold ${showSpan(file, unit, { from: excerpt.from, to: Math.min(to, excerpt.to) })}`;
      return fault("paging.whole", "repeat", "a page repeats content", "each part of the file once", actual);
    }
    const skipped = gap(excerpt.reach.from, "gap", "content is lost between two pages");
    if (skipped) return skipped;
    [to, reach, unmarked] = [excerpt.to, excerpt.reach.to, []];
    const isByLines = unit === "lines" || unit === undefined;
    excused = isByLines && endsInCutLine(page, excerpt) ? file.offsetOf("lines", file.lineAt(to - 1) + 1) : 0;
  }
  return ended ? gap(file.size, "early end", "the pages end before the file does") : undefined;
}

const valuesOf = ({ tokens, numbers }: Remarks, slot: string): string =>
  JSON.stringify([...tokens, ...numbers].flatMap((it) => (it.slot === slot ? it.value : [])));

/** What of a text could be a version, a hash or a time. */
const stampsIn = ({ prose }: Remarks): string[] => prose.match(/[\w:.+-]*\d[\w:.+-]*|\b[a-f]{6,}\b/g) ?? [];

/** Whether the second page, read after a change, shows the change. `unchanged` is the same two pages with none between. */
export function showsChange(second: Reading, unchanged: [Reading, Reading]): boolean {
  const [{ remarks: first }, { remarks: usual }] = unchanged;
  if (second.refused || hasWordsBeyond(second.remarks, new Set([...first.words, ...usual.words]))) return true;
  // A value that differs between any two pages, such as a cursor or the hash of a page, shows nothing.
  const steady = first.tokens.filter(({ slot }) => valuesOf(first, slot) === valuesOf(usual, slot));
  const steadyStamps = stampsIn(first).filter((it) => it.length > 3 && stampsIn(usual).includes(it));
  return (
    steady.some(({ slot }) => valuesOf(second.remarks, slot) !== valuesOf(usual, slot)) ||
    steadyStamps.some((it) => !stampsIn(second.remarks).includes(it))
  );
}
