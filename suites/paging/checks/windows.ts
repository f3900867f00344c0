import fc from "fast-check";
import { type Place, places, type Recipe, recipes } from "../../../fixtures/generators/text-files.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { Inconclusive } from "../../engine/check.ts";
import { needing, type PagingCheck, property, served, valuesAt } from "../check.ts";
import type { Way } from "../way.ts";

interface Case {
  recipe: Recipe;
  place: Place;
}

interface Reads {
  id: string;
  covers: PagingCheck["covers"];
  alsoTests?: RequirementId[];
  supplementary?: boolean;
  recipes: fc.Arbitrary<Recipe>;
  examples: Case[];
  cases: number;
  /** The same place is first read in the file without its odd letters, so that a fault of every file is blamed as such. */
  withControl?: boolean;
  inapplicable?: PagingCheck["inapplicable"];
}

const MIB = 2 ** 20;
const at = (recipe: Recipe, ...all: Place[]): Case[] => all.map((place) => ({ recipe, place }));
const start = (distance: number, count?: number): Place => ({ distance, count });
const end = (distance: number, count?: number): Place => ({ near: "end", distance, count });
const around = (near: number): Place => ({ near, distance: 2, count: 6 });
const plainOf = ({ recipe }: Case): Recipe => ({ ...recipe, letters: undefined });

/** A check that reads one window of a generated file in each way. The judge of a read does the rest. */
const reads = ({ recipes: given, withControl, ...check }: Reads): PagingCheck =>
  property({
    ...check,
    given: fc.record({ recipe: given, place: places }),
    files: (it) => [{ recipe: it.recipe }, ...(withControl ? [{ recipe: plainOf(it) }] : [])],
    run: (context, it) =>
      context.eachWay(
        () => true,
        async (way) => {
          for (const recipe of withControl ? [plainOf(it), it.recipe] : [it.recipe]) {
            const file = context.file({ recipe });
            const judged = await context.read(way, file, valuesAt(way, file, it.place));
            if (!judged.window || !judged.file.splitsCharacter(judged.window.from)) served(judged);
          }
        },
      ),
  });

const labelsContent = ({ style }: Way): boolean =>
  style.firstLineNumber !== undefined || style.claims.has("first") || style.claims.has("end");

const WIDE: Recipe = { lines: 3_000, lengths: "short", letters: "wide" };
const DENSE = [0, 1, 2].map((salt): Recipe => ({ lines: 1_500, lengths: "uneven", letters: "wide", salt }));
const MANY: Recipe = { lines: 12_000, lengths: "short" };
export const LONG_LINE: Recipe = { lines: 4, lengths: "one long" };
const SIZES: Recipe[] = [
  { lines: 9_000, lengths: "growing" },
  { lines: 70_000, lengths: "growing", letters: "wide" },
  { lines: 160_000, lengths: "growing" },
];
const ANY_FAULT: RequirementId[] = [
  "paging.position",
  "paging.labels",
  "paging.says-cut",
  "paging.answers",
  "paging.totals",
  "paging.unaltered",
  "paging.characters",
];

export const WINDOW_CHECKS = [
  reads({
    id: "any-window",
    covers: ["paging.position", "paging.answers"],
    alsoTests: [...ANY_FAULT, "paging.past-end"],
    recipes: recipes(400),
    examples: [
      ...at({ lines: 3 }, start(0, 1), end(0, 1), start(1, 1), start(0, 3), start(1, 2), end(1, 5), start(1)),
      ...at({ lines: 3, noLastEnd: true }, end(0, 1), start(0, 3), start(0, 9)),
      ...at({ lines: 1 }, start(0, 1)),
      ...at({ lines: 1, noLastEnd: true }, start(0, 2)),
      ...at({ lines: 0 }, start(0, 1), start(0)),
      ...at(MANY, start(97, 5), start(997, 6), start(9_996, 8), end(3, 4)),
    ],
    cases: 40,
  }),
  reads({
    id: "labelled-window",
    covers: ["paging.labels"],
    recipes: recipes(1_200, { letters: [undefined, "wide"] }),
    examples: at({ lines: 30 }, start(4, 3), end(2, 9)),
    cases: 12,
    inapplicable: needing(labelsContent, "its answers have no labels"),
  }),
  reads({
    id: "long-window",
    covers: ["paging.says-cut"],
    alsoTests: ANY_FAULT,
    recipes: recipes(2_500, { lengths: ["uneven"] }),
    examples: [
      ...at(MANY, start(0, 150), start(3, 11_000), start(0), end(2_600, 2_601)),
      ...at(LONG_LINE, start(0, 4), start(1, 1), start(0, 13_000)),
      ...at({ lines: 60, lengths: "uneven", salt: 1 }, start(0, 60)),
    ],
    cases: 6,
  }),
  reads({
    id: "awkward-text",
    covers: ["paging.unaltered"],
    alsoTests: ANY_FAULT,
    recipes: recipes(150, { letters: ["awkward"], lengths: ["short"] }),
    examples: at({ lines: 200, lengths: "short", letters: "awkward" }, start(0, 200), start(0, 20), end(19, 20)),
    cases: 25,
    withControl: true,
  }),
  reads({
    id: "line-ends",
    covers: ["paging.unaltered", "paging.position"],
    alsoTests: ANY_FAULT,
    recipes: recipes(300, { ends: ["crlf", "mixed", "lone cr"], lengths: ["short"] }),
    examples: [
      ...at({ lines: 5, ends: "crlf" }, start(1, 3)),
      ...[0, 1].flatMap((salt) => at({ lines: 9_000, ends: "crlf", salt }, start(0, 9_000), end(3, 3))),
    ],
    cases: 15,
  }),
  reads({
    id: "wide-characters",
    covers: ["paging.characters"],
    alsoTests: ANY_FAULT,
    recipes: recipes(200, { letters: ["wide"], lengths: ["short", "uneven"] }),
    examples: [
      ...at(WIDE, start(0, 40), start(0, 3_000)),
      // A reader may guess the encoding from the beginning of a file.
      ...at({ ...MANY, letters: "late wide" }, end(19, 20)),
      ...DENSE.flatMap((recipe) =>
        at(recipe, ...[4_096, 8_192, 16_384, 65_536, 131_072, 262_144].map(around), end(400, 401)),
      ),
      ...[0, 1, 2, 3, 4, 5].flatMap((salt) => at({ ...LONG_LINE, letters: "wide", salt }, start(0, 4))),
    ],
    cases: 20,
  }),
  reads({
    id: "large-file",
    covers: ["paging.position"],
    alsoTests: ANY_FAULT,
    // A reader may refuse files of these sizes.
    supplementary: true,
    recipes: fc.constantFrom(...SIZES),
    examples: SIZES.flatMap((recipe, index) =>
      at(
        recipe,
        start(3, 8),
        { ...around([1, 8, 32][index] ?? 1), near: ([1, 8, 32][index] ?? 1) * MIB, count: 30 },
        end(40, 60),
      ),
    ),
    cases: 1,
  }),
  property({
    id: "totals",
    covers: ["paging.totals"],
    given: recipes(300, { letters: [undefined, "wide", "awkward"], ends: [undefined, "crlf"] }),
    examples: [{ lines: 3 }, { lines: 3, noLastEnd: true }, { lines: 0 }, WIDE],
    cases: 10,
    files: (recipe) => [{ recipe }],
    inapplicable: needing(
      ({ style }) => ["total", "pages", "rest"].some((it) => style.claims.has(it)),
      "its answers give no total",
    ),
    async run(context, recipe) {
      const file = context.file({ recipe });
      await context.eachWay(
        () => true,
        async (way) => {
          const { shown, falseTotal } = await context.read(way, file, valuesAt(way, file, start(0, 3)));
          if (!falseTotal && !["total", "pages", "rest"].some((it) => shown.has(it as "total")) && recipe.lines > 3)
            throw new Inconclusive("its answers gave no total");
        },
      );
    },
  }),
];
