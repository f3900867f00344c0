import { UsageError } from "../../reports/usage-error.ts";
import { UNITS, type Unit } from "../../spec/judges/paging/file-text.ts";
import type { Reading } from "../../spec/judges/paging/reading.ts";
import { type Addressing, windowOf } from "../../spec/judges/paging/window.ts";
import { type StatedUnit, unitNamed } from "./schema.ts";
import type { PagesConfig } from "./settings.ts";
import { namesOf, type Shape } from "./way.ts";

const UNITS_OF: Record<StatedUnit, Unit[]> = {
  lines: ["lines"],
  bytes: ["bytes"],
  characters: ["code points", "UTF-16 units"],
};

/** How well an addressing explains where the probes' content began and ended. An edge that is slightly off counts half. */
function scoreOf(addressing: Addressing, probes: Reading[]): { begins: number; ends: number } {
  const score = { begins: 0, ends: 0 };
  const { unit = "bytes" } = addressing;
  for (const { file, values, excerpt } of probes) {
    const window = windowOf(addressing, values, file);
    if (!excerpt || !window) continue;
    const closeness = (edge: number, least: number, most: number): number => {
      if (edge >= least && edge <= most) return 1;
      const distance = Math.abs(file.positionOf(unit, edge) - file.positionOf(unit, edge < least ? least : most));
      return distance <= (unit === "lines" ? 2 : 3) ? 0.5 : 0;
    };
    const earliest = excerpt.reach.from + (file.bytes[excerpt.reach.from] === "\n" && unit === "lines" ? 1 : 0);
    score.begins += closeness(window.from, earliest, excerpt.from);
    score.ends += closeness(window.to, excerpt.to, excerpt.reach.to);
  }
  return score;
}

/** The size of the pages of a reader that takes none, if every probe but a last page had the same. */
function pageSizesIn(probes: Reading[], unit: Unit): number[] {
  const ranges = probes.flatMap(({ file, excerpt }) => {
    if (!excerpt || excerpt.reach.to === file.size) return [];
    const size = (from: number, to: number): number => file.positionOf(unit, to) - file.positionOf(unit, from);
    return [
      [
        size(unit === "lines" ? excerpt.reach.from : excerpt.from, excerpt.to),
        size(excerpt.reach.from, excerpt.reach.to),
      ],
    ];
  });
  const [least, most] = [Math.max(...ranges.map(([it = 0]) => it)), Math.min(...ranges.map(([, it = 0]) => it))];
  return ranges.length < 3
    ? []
    : Array.from({ length: Math.max(0, Math.min(most - least + 1, 8)) }, (_, it) => least + it);
}

/** The addressing that flags, the schema's own statements and the probes agree on. None if no probe bears any out. */
export function fit(shape: Shape, probes: Reading[], settings: PagesConfig): Addressing | undefined {
  const { start, extent, fixed = {} } = shape;
  const statedUnit = settings.unit ?? unitNamed(Object.values(fixed).join(" ")) ?? start?.unit ?? extent?.unit;
  const statedBase = settings.base ?? start?.base;
  const statedEnd = settings.end ? settings.end === "inclusive" : extent?.inclusive;
  const served = probes.filter(({ excerpt }) => excerpt);
  const candidatesIn = (units: readonly Unit[]): Addressing[] =>
    shape.kinds.flatMap((kind) => {
      const hasStart = kind.startsWith("start") || kind === "page";
      const bases = !hasStart ? [0 as const] : statedBase === undefined ? ([0, 1] as const) : [statedBase];
      const ends = kind !== "start-end" ? [undefined] : statedEnd === undefined ? [true, false] : [statedEnd];
      return units.flatMap((unit) =>
        (kind === "page" && !extent ? pageSizesIn(served, unit) : [undefined]).flatMap((pageSize) =>
          bases.flatMap((base) => ends.map((inclusive) => ({ kind, unit, base, inclusive, pageSize }))),
        ),
      );
    });
  const ranked = (units: readonly Unit[]): (Addressing & { score: number })[] =>
    candidatesIn(units)
      .map((it) => ({ it, ...scoreOf(it, served) }))
      .filter(
        ({ it, begins, ends }) =>
          begins >= served.length / 4 && (ends >= served.length / 4 || it.kind.startsWith("start")),
      )
      .map(({ it, begins, ends }) => ({ ...it, score: 2 * begins + ends }))
      .sort((a, b) => b.score - a.score);
  if (served.length === 0) return undefined;

  const stated = statedUnit && UNITS_OF[statedUnit];
  const inStated = stated ? ranked(stated) : [];
  const [best, ...others] = inStated.length > 0 || settings.unit ? inStated : ranked(UNITS);
  if (!best) {
    // What is stated in full needs no bearing out: a reader that departs from it fails.
    const whole = stated && !shape.kinds.includes("cursor") ? candidatesIn(stated.slice(0, 1)) : [];
    return whole.length === 1 && (settings.unit || !shape.kinds.includes("page")) ? whole[0] : undefined;
  }
  const flags = { kind: "--window", unit: "--unit", base: "--base", inclusive: "--end" } as const;
  const isCharacters = ({ unit }: Addressing): boolean => UNITS_OF.characters.some((it) => it === unit);
  for (const rival of others.filter(({ score }) => score === best.score))
    for (const key of Object.keys(flags) as (keyof typeof flags)[])
      if (rival[key] !== best[key] && !(key === "unit" && isCharacters(rival) && isCharacters(best)))
        throw new UsageError(
          `Probes of ${namesOf(shape)} fit both ${key} ${best[key]} and ${rival[key]}. Give ${flags[key]}.`,
        );
  const { score: _, ...addressing } = best;
  return addressing;
}
