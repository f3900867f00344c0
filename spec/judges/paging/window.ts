import type { FileText, Unit } from "./file-text.ts";

export const WINDOW_KINDS = ["start-count", "start-end", "head", "tail", "page", "cursor"] as const;
export type WindowKind = (typeof WINDOW_KINDS)[number];

/** One way in which a reader's arguments choose a part of a file. */
export interface Addressing {
  kind: WindowKind;
  /** None where pages are of the reader's own choosing. */
  unit?: Unit;
  base: 0 | 1;
  /** Whether an end names the last unit, and not the one after it. */
  inclusive?: boolean;
  /** The size of a page, where no argument gives it. */
  pageSize?: number;
}

/** The values of one call, as they are sent. */
export interface Values {
  /** A start, or a page's number. */
  start?: number;
  /** A count, an end, or the size of a page. */
  extent?: number;
  cursor?: unknown;
}

/** Offsets in a file. */
export interface Span {
  from: number;
  to: number;
}

export interface Window extends Span {
  /** No count was given, so it runs to the end of the file. */
  open: boolean;
  /** It names a position past the end, which a reader may refuse. */
  overruns: boolean;
}

/** The positions that the values name: the first, and the one after the last. */
function positionsOf(addressing: Addressing, { start, extent }: Values, total: number): [number, number] | undefined {
  const { kind, base, inclusive, pageSize } = addressing;
  const first = (start ?? base) - base;
  if (kind === "start-end") return [first, extent === undefined ? Infinity : extent - base + (inclusive ? 1 : 0)];
  if (kind === "tail") return [total - (extent ?? total), total];
  if (kind !== "page") return [first, first + (extent ?? Infinity)];
  const size = extent ?? pageSize;
  return size === undefined ? undefined : [first * size, (first + 1) * size];
}

/** What the values ask for, unless the reader decides that, as it does for a cursor. */
export function windowOf(addressing: Addressing, values: Values, file: FileText): Window | undefined {
  const { unit } = addressing;
  if (!unit || values.cursor !== undefined) return undefined;
  const total = file.total(unit);
  const [first, end] = positionsOf(addressing, values, total) ?? [];
  if (first === undefined || end === undefined) return undefined;
  return {
    from: file.offsetOf(unit, first),
    to: file.offsetOf(unit, Math.min(Math.max(first, end), total)),
    open: end === Infinity,
    overruns: first < 0 || first >= total || (end > total && end < Infinity && addressing.kind !== "page"),
  };
}

/** The values that ask for `count` units from a position, or for the page that holds that position. */
export function valuesFor({ kind, base, inclusive, pageSize }: Addressing, first: number, count?: number): Values {
  if (kind === "start-count") return { start: first + base, extent: count };
  if (kind === "page") return { start: Math.floor(first / (count ?? pageSize ?? Infinity)) + base, extent: count };
  if (kind !== "start-end") return { extent: count };
  return { start: first + base, extent: count === undefined ? undefined : first + count + base - (inclusive ? 1 : 0) };
}

/** A span for a person to read. Lines count from 1, and the rest from 0. */
export function showSpan(file: FileText, unit: Unit | undefined, { from, to }: Span): string {
  if (to <= from) return "no content";
  const [shown, plus] = unit === "lines" ? [unit, 1] : [unit ?? "bytes", 0];
  const first = file.positionOf(shown, from + (shown === "lines" ? 1 : 0));
  const last = file.positionOf(shown, to) - 1 + plus;
  return first >= last ? `${shown.slice(0, -1)} ${first}` : `${shown} ${first} to ${last}`;
}
