import type { Place } from "../../fixtures/generators/text-files.ts";
import type { FileText } from "../../spec/judges/paging/file-text.ts";
import { type Values, valuesFor } from "../../spec/judges/paging/window.ts";
import { type Check, Inconclusive, propertyFor } from "../engine/check.ts";
import type { Connection } from "./connection.ts";
import type { Judged, PagingContext } from "./context.ts";
import type { GeneratedFile, Wanted } from "./files.ts";
import { allowedCount, type Way } from "./way.ts";

interface Needs<Given> {
  /** The files of a case, which are written before the reader starts. */
  files(given: Given): Wanted[];
  /** Why it does not apply to this reader, if it does not. */
  inapplicable?(ways: Way[], connection: Connection): string | undefined;
}

export type PagingCheck = Check<PagingContext> & Needs<never>;

const base = propertyFor<PagingContext, Needs<never>>();
export const property = <Given>(check: Parameters<typeof base<Given>>[0] & Needs<NoInfer<Given>>): PagingCheck =>
  base(check);

export const needing =
  (suits: (way: Way) => boolean, lack: string) =>
  (ways: Way[]): string | undefined =>
    ways.some(suits) ? undefined : lack;

/** A count above 1 is stretched in the smaller units, so that a window holds marks. */
const UNITS_FOR_A_LINE = 17;
/** A head or a tail is not stretched over more bytes than this to reach a place. */
const MOST_REACH = 300_000;

export function countIn(way: Way, lines: number): number | undefined {
  const count = way.addressing.unit === "lines" ? lines : (lines - 1) * UNITS_FOR_A_LINE + 1;
  return way.addressing.kind === "start-end" ? count : allowedCount(way, count);
}

/** The lawful call that reads at a place. */
export function valuesAt(way: Way, file: GeneratedFile, { near, distance, count: lines }: Place): Values {
  const text = file.texts[0] as FileText;
  const { kind, unit = "bytes" } = way.addressing;
  const total = text.total(unit);
  const mustCount = way.extent?.required || way.extent === way.start || !kind.startsWith("start");
  let count = lines === undefined && !mustCount ? undefined : countIn(way, lines ?? 40);
  const back = distance * (unit === "lines" || near === "end" ? 1 : 7);
  const anchor = typeof near === "number" ? text.positionOf(unit, near) - 1 : total - 1;
  let first = near === undefined ? back % Math.max(total, 1) : Math.max(0, anchor - back);
  if (typeof near === "number" && (kind === "head" || kind === "tail" || kind === "cursor")) {
    const [bytes, units] = kind === "tail" ? [text.size - near, total - first] : [near, anchor + (count ?? 1)];
    if (bytes < MOST_REACH) count = allowedCount(way, units);
  }
  if (kind === "page" && !way.addressing.unit) first = 0;
  return valuesFor(way.addressing, first, count);
}

/** Below this size, a reader that declines has shown nothing. Above it, saying so is one of the lawful outcomes. */
const SMALL_FILE_BYTES = 4_096;

/** Stops a case whose read of a small file the reader lawfully declined. */
export function served(judged: Judged): Judged {
  if (judged.declined && judged.file.size < SMALL_FILE_BYTES && !judged.window?.overruns)
    throw new Inconclusive("the reader declined its reads");
  return judged;
}
