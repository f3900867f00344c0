import fc from "fast-check";
import { type Recipe, recipes } from "../../../fixtures/generators/text-files.ts";
import { fault } from "../../../spec/judges/paging/fault.ts";
import { showsChange } from "../../../spec/judges/paging/sequence.ts";
import { valuesFor } from "../../../spec/judges/paging/window.ts";
import { Inconclusive, Lacking, Violation } from "../../engine/check.ts";
import { countIn, needing, property, valuesAt } from "../check.ts";
import type { Judged, PagingContext } from "../context.ts";
import type { GeneratedFile } from "../files.ts";
import { PROBED } from "../probe-way.ts";
import { onwardFrom, walk } from "../walk.ts";
import { hasPages, hasPositions, type Way } from "../way.ts";
import { LONG_LINE } from "./windows.ts";

const NO_PAGES = "it has no way on from one page to the next";
const MOST_PAGES = 40;
const MOST_PAGES_OF_A_LINE = 2_500;

/** A count that reads the file in about so many pages, and that holds a mark. */
function countFor(way: Way, file: GeneratedFile, pages: number): number | undefined {
  const { unit = "bytes" } = way.addressing;
  const count = Math.ceil((file.texts[0]?.total(unit) ?? 0) / pages);
  const least = unit === "lines" ? (file.recipe.letters === "awkward" ? 4 : 1) : 120;
  return way.extent && countIn({ ...way, addressing: { ...way.addressing, unit: "lines" } }, Math.max(count, least));
}

/** Whether the pages hold the middle and the end of the long line. */
function holdLongLine(pages: Judged[]): boolean {
  const { file } = pages[0] as Judged;
  const end = file.offsetOf("lines", 2);
  const fragments = pages.flatMap(({ excerpt }) => excerpt?.fragments ?? []);
  const isNear = (offset: number): boolean =>
    fragments.some(({ from, to }) => from - 30 <= offset && offset <= to + 30 && from < end && to > 60);
  return [0.25, 0.5, 0.75, 0.99].every((share) => isNear(end * share));
}

async function pagesOfLongLine(context: PagingContext, way: Way, file: GeneratedFile): Promise<Judged[]> {
  if (hasPositions(way) && way.addressing.unit && way.addressing.unit !== "lines") {
    const pages: Judged[] = [];
    for (const share of [0.25, 0.5, 0.75, 0.99]) {
      const near = Math.round((file.texts[0]?.offsetOf("lines", 2) ?? 0) * share);
      pages.push(await context.read(way, file, valuesAt(way, file, { near, distance: 0, count: 6 })));
    }
    return pages;
  }
  const count = countIn(way, way.addressing.unit === "lines" ? 3 : 13_000);
  const first = await context.read(way, file, valuesFor(way.addressing, 0, count));
  if (!hasPages(way) || first.declined) return [first];
  return walk(context, way, file, count, MOST_PAGES_OF_A_LINE).catch((error) =>
    error instanceof Inconclusive ? [first] : Promise.reject(error),
  );
}

let changedFiles = 0;

export const WALK_CHECKS = [
  property({
    id: "page-by-page",
    covers: ["paging.whole", "paging.ends"],
    alsoTests: [
      "paging.position",
      "paging.labels",
      "paging.characters",
      "paging.unaltered",
      "paging.says-cut",
      "paging.answers",
    ],
    given: fc.record({
      recipe: recipes(90, {
        letters: [undefined, undefined, "wide", "awkward"],
        ends: [undefined, undefined, "crlf"],
        lengths: ["short"],
      }),
      pages: fc.integer({ min: 1, max: 7 }),
    }),
    examples: (
      [
        [{ lines: 4 }, 2],
        [{ lines: 3, noLastEnd: true }, 3],
        [{ lines: 7, lengths: "short" }, 3],
        [{ lines: 61, lengths: "short", noLastEnd: true }, 7],
        [{ lines: 0 }, 1],
        [{ lines: 150, lengths: "short", letters: "wide" }, 9],
        [{ lines: 150, lengths: "short", letters: "awkward" }, 12],
        [{ lines: 2_600, lengths: "short" }, 1],
        [{ lines: 700, lengths: "uneven", letters: "wide" }, 2],
        // Pages that are shorter than a line.
        [LONG_LINE, 7],
      ] satisfies [Recipe, number][]
    ).map(([recipe, pages]) => ({ recipe, pages })),
    cases: 12,
    files: ({ recipe }) => [{ recipe }],
    inapplicable: needing(hasPages, NO_PAGES),
    run: (context, { recipe, pages }) =>
      context.eachWay(hasPages, (way) => {
        const file = context.file({ recipe });
        return walk(context, way, file, countFor(way, file, pages), MOST_PAGES);
      }),
  }),
  property({
    id: "long-line",
    covers: ["paging.reachable"],
    alsoTests: ["paging.whole", "paging.ends"],
    given: fc.constant(LONG_LINE),
    examples: [LONG_LINE],
    cases: 0,
    files: (recipe) => [{ recipe }],
    async run(context, recipe) {
      const file = context.file({ recipe });
      const tries: Judged[][] = [];
      await context.eachWay(
        () => true,
        async (way) => tries.push(await pagesOfLongLine(context, way, file)),
      );
      const [way] = context.ways;
      if (tries.some(holdLongLine) || !way) return;
      if (
        !way.start?.required &&
        !way.extent?.required &&
        way.start !== way.extent &&
        holdLongLine([await context.call(way, file, {}, {})])
      )
        return;
      if (tries.length < context.ways.length || tries.some(({ length }) => length >= MOST_PAGES_OF_A_LINE))
        throw new Lacking("not every way could be followed to the end of the line");
      const actual = "no window and no way on reaches all of it";
      const found = fault(
        "paging.reachable",
        "long line",
        "a part of a long line is out of reach",
        "a way to each of the 200,000 characters of line 2",
        actual,
      );
      throw (tries.flat()[0] as Judged).blame(found);
    },
  }),
  property({
    id: "changed-between-pages",
    covers: ["paging.says-changed"],
    given: fc.constantFrom<Recipe>(PROBED.plain),
    examples: [PROBED.plain],
    cases: 0,
    files: () => [],
    inapplicable: (ways, { isFrozen, reader }) =>
      isFrozen || reader.nameOf ? "it does not see a file change" : needing(hasPages, NO_PAGES)(ways),
    run: (context, given) =>
      context.eachWay(hasPages, async (way) => {
        const recipe = way.extent ? given : PROBED.large;
        const file = context.file({ recipe, name: `changing${++changedFiles}` });
        const count = countIn(way, 9);
        const first = (): Promise<Judged> => context.read(way, file, valuesFor(way.addressing, 0, count));
        const control = await first();
        const onward = onwardFrom(context, way, control, count);
        if (!onward) throw new Lacking("the file fitted in one page");
        const usual = await context.read(way, file, onward.values, onward.further);
        const { values, further } = onwardFrom(context, way, await first(), count) ?? onward;
        const changed = context.connection.files.replace(file.name, { ...recipe, copy: 1 });
        context.steps.add("replace the file by another of the same size");
        const second = await context.call(way, changed, values, further);
        if (!second.excerpt || showsChange(second, [control, usual])) return;
        const found = fault(
          "paging.says-changed",
          "silent",
          "pages of two versions are joined",
          "a sign of the change",
          "a page of the new version, like any other",
        );
        throw new Violation({ ...second.blame(found).breach, reproduce: undefined });
      }),
  }),
];
