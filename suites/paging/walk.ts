import type { Fields } from "../../spec/judges/finding.ts";
import { cursorIn, directionsIn } from "../../spec/judges/paging/directions.ts";
import { fault } from "../../spec/judges/paging/fault.ts";
import { hintsAtMore, statesMore } from "../../spec/judges/paging/remarks.ts";
import { judgeSequence } from "../../spec/judges/paging/sequence.ts";
import { type Values, valuesFor } from "../../spec/judges/paging/window.ts";
import { served } from "./check.ts";
import type { Judged, PagingContext } from "./context.ts";
import type { GeneratedFile } from "./files.ts";
import type { Way } from "./way.ts";

/** A reader may need one call to find that nothing is left. This many show that it never will. */
const MOST_IDLE_PAGES = 6;

export interface Onward {
  values: Values;
  further?: Fields;
}

/** The next call as a page directs it, or as a caller would work it out where the reader never directs. */
export function onwardFrom(
  context: PagingContext,
  way: Way,
  page: Judged,
  count: number | undefined,
): Onward | undefined {
  const { addressing, style, start, cursor, extent } = way;
  const { file, excerpt, remarks, values, window } = page;
  if (page.refused) return undefined;
  if (cursor) {
    const next = cursorIn(remarks, cursor.name, way.cursorSlot);
    return next === undefined ? undefined : { values: { extent: count, cursor: next } };
  }
  const { isDriver = false } = context.connection.reader;
  const others = context.connection.arguments.filter(
    ({ name, isNumber }) => isNumber && name !== start?.name && name !== extent?.name,
  );
  const { [start?.name ?? ""]: directed, ...further } =
    directionsIn(
      remarks,
      start?.name ?? "",
      others.map(({ name }) => name),
      isDriver,
    ) ?? {};
  const at = (next: number): Values =>
    addressing.kind === "page" ? { start: next, extent: count } : valuesFor(addressing, next - addressing.base, count);
  // An answer with no content may name a position as advice, and not as the way on.
  if (typeof directed === "number" && (excerpt || directed >= (values.start ?? 0)))
    return { values: at(directed), further: Object.keys(further).length > 0 ? further : undefined };

  const reached = excerpt?.reach.to ?? window?.to ?? file.size;
  const goesOn =
    statesMore(remarks) ||
    (style.signalsMore && (excerpt || reached < file.size) ? hintsAtMore(remarks) : reached < file.size);
  if (!goesOn) return undefined;
  if (addressing.kind === "page" || !addressing.unit) return { values: at((values.start ?? 0) + 1) };
  const end = Math.min(reached, window?.to ?? reached);
  // A line that was cut is asked for again, unless the page began with it.
  const next =
    (addressing.unit === "lines" && end < file.size ? file.lineAt(end) : file.positionOf(addressing.unit, end)) +
    addressing.base;
  return { values: at(Math.max(next, (values.start ?? 0) + 1)) };
}

/** A reader may refuse a window that runs past the end, and is then asked for exactly what is left. */
async function readPage(context: PagingContext, way: Way, file: GeneratedFile, onward: Onward): Promise<Judged> {
  const page = await context.read(way, file, onward.values, onward.further);
  const { kind, unit } = way.addressing;
  if (!page.declined || !page.window?.overruns || !unit || !kind.startsWith("start")) return page;
  const first = page.file.positionOf(unit, page.window.from);
  return context.read(way, file, valuesFor(way.addressing, first, page.file.total(unit) - first));
}

/** Reads page after page from the start, up to `most` of them, and judges that they give the whole and end. */
export async function walk(
  context: PagingContext,
  way: Way,
  file: GeneratedFile,
  count: number | undefined,
  most: number,
): Promise<Judged[]> {
  const pages: Judged[] = [];
  let onward: Onward | undefined = { values: valuesFor(way.addressing, 0, count) };
  let [idle, furthest] = [0, 0];
  while (onward && (pages.length < most || idle > 0)) {
    const page: Judged = await readPage(context, way, file, onward);
    const isUnfinished = !pages.some((it) => it.excerpt?.reach.to === it.file.size);
    if (page.declined && isUnfinished && !page.window?.overruns) return [...pages, served(page)];
    pages.push(page);
    const to = page.excerpt?.to ?? Math.min(page.window?.to ?? 0, page.file.size - 1);
    [idle, furthest] = to > furthest ? [0, to] : [idle + 1, furthest];
    onward = onwardFrom(context, way, page, count);
    if (onward && idle >= MOST_IDLE_PAGES) {
      const actual = `${idle} pages in a row that bring nothing new, and a way on from the last`;
      throw page.blame(fault("paging.ends", "endless", "the pages do not end", "an answer with no way on", actual));
    }
  }
  const last = pages.at(-1) as Judged;
  const broken = judgeSequence(last.file, way.addressing.unit, pages, !onward);
  if (broken) throw last.blame(broken);
  return pages;
}
