import type { Fields } from "../../spec/judges/finding.ts";
import type { Terms } from "../../spec/judges/paging/edges.ts";
import type { Addressing, Values } from "../../spec/judges/paging/window.ts";
import type { Argument } from "./schema.ts";

/** The arguments that together make one kind of window. */
export interface Shape {
  kinds: Addressing["kind"][];
  start?: Argument;
  /** It is `start` itself where one argument takes a list of two. */
  extent?: Argument;
  cursor?: Argument;
  /** Further values that select it, such as `unit: "bytes"`. */
  fixed?: Fields;
}

/** One kind of window that a reader offers, with all that first contact found out about it. */
export interface Way extends Omit<Shape, "kinds">, Terms {
  addressing: Addressing;
  /** Where its answers hand on a cursor. */
  cursorSlot?: string;
  /** What it refuses to be given together with a cursor. */
  cursorAlone?: "without a count" | "without a path";
}

export function windowArguments({ start, extent, cursor, fixed }: Omit<Shape, "kinds">, values: Values): Fields {
  if (start && start === extent) return { ...fixed, [start.name]: [values.start, values.extent] };
  const pairs = [
    [start, values.start],
    [extent, values.extent],
    [cursor, values.cursor],
  ] as const;
  const given = pairs.flatMap(([argument, value]) => (argument && value !== undefined ? [[argument.name, value]] : []));
  return { ...fixed, ...Object.fromEntries(given) };
}

/** The nearest count that the schema allows. */
export function allowedCount({ extent }: Pick<Shape, "extent">, count: number): number | undefined {
  if (!extent) return undefined;
  const { minimum = 1, maximum = Infinity, exclusiveMaximum = Infinity } = extent.schema;
  return Math.min(Math.max(count, Number(minimum)), Number(maximum), Number(exclusiveMaximum) - 1);
}

export const hasPositions = ({ addressing: { kind } }: Way): boolean => kind.startsWith("start") || kind === "page";
export const hasPages = (way: Way): boolean => hasPositions(way) || way.addressing.kind === "cursor";

export const namesOf = ({ start, extent, cursor }: Omit<Shape, "kinds">): string =>
  [...new Set([start, cursor, extent].flatMap((it) => it?.name ?? []))].join(" and ");

export function describeWay(way: Way): string {
  const { kind, unit = "pages of its own size", base, inclusive, pageSize } = way.addressing;
  const words = [
    kind === "start-count" && !way.extent ? "start" : kind.replace("-", " and "),
    kind === "start-end" && (inclusive ? "inclusive" : "exclusive"),
    `in ${pageSize === undefined ? "" : `pages of ${pageSize} `}${unit}`,
    hasPositions(way) && `from ${base}`,
    way.fixed && `with ${JSON.stringify(way.fixed)}`,
  ];
  return `${namesOf(way)}: ${words.filter(Boolean).join(", ")}`;
}
