import { statSync } from "node:fs";
import fc from "fast-check";
import type { Recipe } from "../../../fixtures/generators/text-files.ts";
import { fault, showContent } from "../../../spec/judges/paging/fault.ts";
import { FileText } from "../../../spec/judges/paging/file-text.ts";
import { hasWordsBeyond, statesFailure } from "../../../spec/judges/paging/remarks.ts";
import { property, served, valuesAt } from "../check.ts";
import type { Judged } from "../context.ts";
import type { Wanted } from "../files.ts";
import { onwardFrom } from "../walk.ts";

const SMALL: Recipe = { lines: 6, noLastEnd: true };
const EMPTY: Recipe = { lines: 0 };
const FIRST = { distance: 0, count: 4 };

/** Names that become each other when they are decoded, trimmed, folded, normalised or cut. */
const LOOKALIKES = [
  ["x%20y", "x y"],
  ["a+b", "a b"],
  ["p%25", "p%", "p%2525"],
  ["caf\u00e9", "cafe\u0301", "cafe", "caf%C3%A9"],
  ["файл", "日本語", "😀"],
  [" lead", "lead"],
  ["two  gaps", "two gaps", "two_gaps", "two\u00a0gaps"],
  ["Case", "case"],
  ["n#1", "n#2", "n"],
  ["g[1]", "g1", "g(1)"],
  ["@at", "at", "it's", "its"],
  [`${"long".repeat(40)}1`, `${"long".repeat(40)}2`],
];
const lookalikes = (names: string[]): Wanted[] => names.map((name, copy) => ({ name, recipe: { ...SMALL, copy } }));
const neighbours = (recipe: Recipe): Wanted[] => [0, 1, 2].map((copy) => ({ recipe: { ...recipe, copy } }));
const BUSY: Recipe[] = [
  { lines: 300, lengths: "short", noLastEnd: true },
  { lines: 4_000, lengths: "short", noLastEnd: true },
];

export const NAME_CHECKS = [
  property({
    id: "odd-names",
    covers: ["paging.right-file"],
    given: fc.constantFrom(...LOOKALIKES),
    examples: LOOKALIKES,
    cases: 0,
    files: lookalikes,
    async run(context, names) {
      const files = lookalikes(names).map((it) => context.file(it));
      // Some file systems take two of these names for one.
      const inodes = files.map(({ name }) => statSync(context.connection.files.folder.pathOf(name)).ino);
      if (new Set(inodes).size < files.length) return;
      await context.eachWay(
        (way) => way === context.ways[0],
        async (way) => {
          for (const file of files) {
            const judged = await context.call(way, file, valuesAt(way, file, FIRST));
            if (judged.fault?.requirement === "paging.right-file") throw judged.blame(judged.fault);
          }
        },
      );
    },
  }),
  property({
    id: "missing-file",
    covers: ["paging.missing-file"],
    given: fc.constantFrom<string>("absent"),
    examples: ["absent", "presen", "present.txt", "absent/present"],
    cases: 0,
    files: () => [{ recipe: EMPTY }, { recipe: SMALL, name: "present" }],
    run: (context, stem) =>
      context.eachWay(
        () => true,
        async (way) => {
          const [empty, present] = [context.file({ recipe: EMPTY }), context.file({ recipe: SMALL, name: "present" })];
          const values = valuesAt(way, present, FIRST);
          const ofEmpty = await context.call(way, empty, values);
          await context.call(way, present, values);
          const name = context.connection.files.nameOf({ recipe: EMPTY, name: stem });
          const judged = await context.call(way, { name, recipe: EMPTY, texts: [new FileText("", "")] }, values);
          const isError =
            judged.refused ||
            statesFailure(judged.remarks) ||
            hasWordsBeyond(judged.remarks, new Set([...way.style.words, ...ofEmpty.remarks.words]));
          if (judged.foreignMark || !isError)
            throw judged.blame(
              fault(
                "paging.missing-file",
                judged.foreignMark ? "content" : "empty",
                "a missing file is no error",
                "an error",
                showContent(judged),
              ),
            );
        },
      ),
  }),
  property({
    id: "concurrent-reads",
    covers: ["paging.concurrent"],
    given: fc.record({
      recipe: fc.constantFrom(...BUSY),
      reads: fc.array(fc.record({ file: fc.nat(2), distance: fc.nat(250), count: fc.integer({ min: 3, max: 20 }) }), {
        minLength: 2,
        maxLength: 10,
      }),
    }),
    examples: [0, 1].map((step) => ({
      recipe: BUSY[step] as Recipe,
      reads: [0, 1, 2, 3, 4, 5].map((it) => ({ file: (it * step) % 3, distance: 40 * it, count: 3 + it })),
    })),
    cases: 3,
    files: ({ recipe }) => neighbours(recipe),
    run: (context, { recipe, reads }) =>
      context.eachWay(
        () => true,
        async (way) => {
          const files = neighbours(recipe).map((it) => context.file(it));
          const calls = reads.map(({ file: index, ...place }) => {
            const file = files[index] as (typeof files)[number];
            return { file, values: valuesAt(way, file, place) };
          });
          const together = (some: typeof calls): Promise<Judged[]> =>
            Promise.all(some.map(({ file, values }) => context.call(way, file, values)));
          context.steps.add(`make ${calls.length} calls at once`);
          const answers = await together(calls);
          for (const [index, judged] of answers.entries()) {
            const { file, values } = calls[index] as (typeof calls)[number];
            if (!judged.fault) continue;
            context.steps.add("make one of them again, alone");
            await context.read(way, file, values);
            throw judged.blame({
              ...judged.fault,
              requirement: "paging.concurrent",
              kind: "mixed",
              message: "a read is wrong only among others",
            });
          }
          served(answers[0] as Judged);
          // Each cursor must still lead on from its own page, after the others were handed out.
          for (const [index, first] of way.cursor ? answers.entries() : []) {
            const { file, values } = calls[index] as (typeof calls)[number];
            const onward = onwardFrom(context, way, first, values.extent);
            if (!onward) continue;
            const alone = onwardFrom(context, way, await context.read(way, file, values), values.extent);
            const expected = alone && (await context.read(way, file, alone.values));
            const next = await context.call(way, file, onward.values);
            if (expected && (next.foreignMark || (next.excerpt && next.excerpt.from !== expected.excerpt?.from)))
              throw next.blame(
                fault(
                  "paging.concurrent",
                  "cursor",
                  "a cursor leads into another read",
                  showContent(expected),
                  showContent(next),
                ),
              );
          }
        },
      ),
  }),
];
