import type { Recipe } from "../../fixtures/generators/text-files.ts";
import { cursorsIn } from "../../spec/judges/paging/directions.ts";
import type { Reading } from "../../spec/judges/paging/reading.ts";
import { NO_STYLE, styleOf } from "../../spec/judges/paging/style.ts";
import { type Addressing, type Values, valuesFor } from "../../spec/judges/paging/window.ts";
import type { Connection } from "./connection.ts";
import { fit } from "./fit.ts";
import { NoAnswer } from "./reader.ts";
import type { PagesConfig } from "./settings.ts";
import { allowedCount, type Shape, type Way } from "./way.ts";

/** They end without a line end, where readers differ least. */
export const PROBED = {
  small: { lines: 4, lengths: "short", noLastEnd: true },
  other: { lines: 47, lengths: "short", noLastEnd: true },
  plain: { lines: 233, lengths: "short", noLastEnd: true },
  wide: { lines: 900, lengths: "short", letters: "wide", noLastEnd: true },
  large: { lines: 9_000, lengths: "uneven", noLastEnd: true },
} satisfies Record<string, Recipe>;

/** Starts and extents that are small enough for any page of lines, and large enough to hold a mark in characters. */
const PAIRS = [
  [3, 8],
  [5, 13],
  [9, 15],
  [27, 71],
  [43, 96],
  [58, 131],
] as const;

type Probe = (recipe: Recipe, values: Values) => Promise<Reading[]>;

const proberOf =
  (connection: Connection, route: Parameters<Connection["call"]>[0]): Probe =>
  (recipe, values) =>
    connection.call(route, connection.provide({ recipe }), values).then(
      (exchange) => [exchange.reading()],
      // The checks will come upon it again, and report it.
      (error) => (error instanceof NoAnswer && error.kind !== "hung" ? [] : Promise.reject(error)),
    );

async function inTurn(probe: Probe, calls: [Recipe, Values][]): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const call of calls) readings.push(...(await probe(...call)));
  return readings;
}

function probesOf(shape: Shape): [Recipe, Values][] {
  const isPage = shape.kinds[0] === "page";
  const values = (start: number, extent: number): Values => ({
    start: shape.start && start,
    extent: allowedCount(shape, extent),
  });
  if (isPage && !shape.extent)
    return [...[2, 3, 4].map((it): [Recipe, Values] => [PROBED.large, values(it, 0)]), [PROBED.wide, values(1, 0)]];
  return [
    ...PAIRS.map(([start, extent]): [Recipe, Values] => [
      PROBED.plain,
      values(isPage ? 1 + (start % 2) : start, extent),
    ]),
    [PROBED.wide, isPage ? values(3, 190) : values(311, 530)],
  ];
}

/** Finds where answers hand on a cursor, by trying what looks like one. */
async function findCursor(connection: Connection, shape: Shape, way: Way): Promise<Way | undefined> {
  const { name = "" } = shape.cursor ?? {};
  for (const recipe of [PROBED.plain, PROBED.large]) {
    const extent = allowedCount(shape, way.addressing.unit === "lines" ? 9 : 200);
    const [first] = await proberOf(connection, way)(recipe, { extent });
    for (const { slot, value } of first?.excerpt ? cursorsIn(first.remarks, name).slice(0, 6) : [])
      for (const cursorAlone of [undefined, "without a count", "without a path"] as const) {
        const tried = { ...way, cursorSlot: slot, cursorAlone };
        const [next] = await proberOf(connection, tried)(recipe, { extent, cursor: value });
        const isNamed = /cursor|token/.test(slot);
        if (next?.excerpt && (isNamed || next.excerpt.from > (first?.excerpt?.from ?? 0))) return tried;
        if (!next?.refused) break;
      }
  }
  return undefined;
}

/** Ordinary calls, in the middle of a file and up to its end. */
function samplesOf(connection: Connection, way: Way): [Recipe, Values][] {
  const { kind, unit = "bytes" } = way.addressing;
  const scale = unit === "lines" ? 1 : 17;
  const totalOf = (recipe: Recipe): number => connection.provide({ recipe }).texts[0]?.total(unit) ?? 0;
  const at = (recipe: Recipe, first: number, count: number): [Recipe, Values] => {
    const extent = kind === "start-end" ? count : allowedCount(way, count);
    return [recipe, valuesFor(way.addressing, first, extent)];
  };
  return [
    at(PROBED.plain, 16 * scale, 12 * scale),
    at(PROBED.other, 6 * scale, 5 * scale),
    at(PROBED.plain, 0, 7 * scale),
    at(PROBED.plain, totalOf(PROBED.plain) - 9 * scale, 9 * scale),
    at(PROBED.other, totalOf(PROBED.other) - 3 * scale, 3 * scale),
    at(PROBED.small, 0, totalOf(PROBED.small)),
    at(PROBED.small, 0, totalOf(PROBED.small) + 3),
    ...(way.extent ? [] : [at(PROBED.large, 0, 1), at(PROBED.large, 40 * scale, 1)]),
  ];
}

/** Works out how one shape of arguments behaves. None if it is no window. */
export async function probeWay(connection: Connection, shape: Shape, settings: PagesConfig): Promise<Way | undefined> {
  const probes = await inTurn(proberOf(connection, shape), probesOf(shape));
  const [kind] = shape.kinds;
  let addressing: Addressing | undefined =
    kind === "cursor" && !shape.extent ? undefined : fit(shape, probes, settings);
  if (!addressing && kind === "cursor") addressing = { kind, base: 0 };
  if (!addressing && kind === "page") {
    const firsts = await inTurn(
      proberOf(connection, shape),
      [1, 0].map((start) => [PROBED.large, { start, extent: allowedCount(shape, 200) }]),
    );
    const base = settings.base ?? shape.start?.base ?? firsts.find(({ excerpt }) => excerpt?.from === 0)?.values.start;
    if (base === 0 || base === 1) addressing = { kind, base };
  }
  if (!addressing) return undefined;

  const isLone = !shape.extent && (addressing.kind === "head" || addressing.kind === "tail");
  const found: Way = {
    ...shape,
    ...(isLone && { start: undefined, extent: shape.start }),
    addressing,
    style: NO_STYLE,
  };
  const way = kind === "cursor" ? await findCursor(connection, shape, found) : found;
  if (!way) return undefined;
  const stated = `${connection.reader.tool.description} ${way.extent?.description} ${way.extent?.schema.default}`;
  const statedCounts = stated.match(/\d+(?:,\d{3})*/g)?.map((it) => Number(it.replaceAll(",", "")));
  return { ...way, statedCounts, style: styleOf(await inTurn(proberOf(connection, way), samplesOf(connection, way))) };
}
