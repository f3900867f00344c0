import fc from "fast-check";
import { recipes } from "../../../fixtures/generators/text-files.ts";
import { fault, showContent } from "../../../spec/judges/paging/fault.ts";
import { hasWordsBeyond } from "../../../spec/judges/paging/remarks.ts";
import { type Values, valuesFor } from "../../../spec/judges/paging/window.ts";
import { countIn, needing, property } from "../check.ts";
import type { Judged, PagingContext } from "../context.ts";
import type { Argument } from "../schema.ts";
import { hasPositions, type Way } from "../way.ts";

const RECIPE = { lines: 40, lengths: "short" } as const;
const HUGE = [2 ** 31, 2 ** 32 + 3, 2 ** 53 - 1, 1e21];
const NOTHING = "a refusal, or no content";

const holdsContent = ({ excerpt, foreignMark }: Judged): boolean => excerpt !== undefined || foreignMark !== undefined;

/** Whether the tool's own words give a value a meaning. */
function isDescribed({ connection }: PagingContext, argument: Argument | undefined, value: number): boolean {
  const number = `(?<![\\w.-])(${value}${value === 0 ? "|zero" : ""})(?![\\w.]\\w|\\d|[- ](based|index))`;
  const meaning = new RegExp(
    `${number}\\W+(\\w+\\W+){0,3}(means?|for|all|whole|entire|unlimited|no limit|end|default|same|treated|reads?|disables?)\\b|${number}\\s*=`,
    "i",
  );
  const text = `${argument?.description} ${connection.reader.tool.description}`;
  return argument?.schema.default === value || meaning.test(text) || (value < 1 && /clamp|treated as/i.test(text));
}

/** Whether content begins at one of these positions, counted from 0. */
function beginsAt({ file, excerpt, addressing: { unit = "bytes" } }: Judged, ...positions: number[]): boolean {
  const offsets = positions.map((it) => file.offsetOf(unit, it));
  return offsets.some((it) => excerpt && it >= excerpt.reach.from && it <= excerpt.from);
}

/** Whether content for an odd start is what the spec allows in place of nothing. */
function isExcused(way: Way, judged: Judged, start: number): boolean {
  const { base, unit = "bytes", kind } = way.addressing;
  const { file, remarks, values } = judged;
  if (/clamp|instead|adjust|round|treated/i.test(remarks.prose) && hasWordsBeyond(remarks, way.style.words))
    return true;
  if (start < 0 && kind === "page") return (judged.excerpt?.from ?? 0) > 0;
  if (start < 0) {
    const countsEmptyEnd = unit === "lines" && remarks.numbers.some(({ value }) => value === file.total(unit) + 1);
    return beginsAt(judged, file.total(unit) + start, file.total(unit) + start + (countsEmptyEnd ? 1 : 0));
  }
  if (Number.isInteger(start)) return false;
  const size = kind === "page" ? (values.extent ?? way.addressing.pageSize ?? 0) : 1;
  const rounded = [Math.floor(start), Math.ceil(start)];
  const isLabelled =
    way.style.firstLineNumber !== undefined ||
    remarks.numbers.some(({ value }) => rounded.some((it) => [0, 1].includes(value - it + base)));
  return isLabelled && (size === 0 || beginsAt(judged, ...rounded.map((it) => (it - base) * size)));
}

function oddValues(way: Way, odd: number): Values | undefined {
  const { kind, base } = way.addressing;
  const count = countIn(way, 4);
  if (kind === "cursor")
    return odd === -1 ? { extent: count, cursor: way.cursor?.isNumber ? 2 ** 40 : "no such cursor" } : undefined;
  if (!hasPositions(way)) return kind === "tail" && odd < 0 ? { extent: odd } : undefined;
  if (odd === 0 && base === 0) return undefined;
  if (kind !== "start-end") return { start: odd, extent: count };
  return { start: odd, extent: odd < 0 ? -1 : Math.floor(odd) + (count ?? 0) };
}

export const POSITION_CHECKS = [
  property({
    id: "empty-window",
    covers: ["paging.position"],
    supplementary: true,
    given: fc.record({ recipe: recipes(30), first: fc.nat(5) }),
    examples: [{ recipe: { lines: 3 }, first: 1 }],
    cases: 2,
    files: ({ recipe }) => [{ recipe }],
    inapplicable: needing(({ extent }) => extent !== undefined, "it takes no count"),
    run: (context, { recipe, first }) =>
      context.eachWay(
        ({ extent }) => extent !== undefined,
        async (way) => {
          const { kind } = way.addressing;
          const values = valuesFor(way.addressing, first, 0);
          // A page's size is no window, and an end before its start may be a slip that the reader puts right.
          if (kind === "page" || kind === "cursor" || isDescribed(context, way.extent, values.extent ?? 0)) return;
          await context.read(way, context.file({ recipe }), values);
        },
      ),
  }),
  property({
    id: "past-the-end",
    covers: ["paging.past-end"],
    given: fc.record({
      recipe: recipes(120, { letters: [undefined, "wide"] }),
      beyond: fc.oneof(fc.nat(3), fc.nat(100_000)),
    }),
    examples: [0, 1, 2, 1_000].flatMap((beyond) =>
      [false, true].map((noLastEnd) => ({ recipe: { lines: 3, noLastEnd }, beyond })),
    ),
    cases: 10,
    files: ({ recipe }) => [{ recipe }],
    inapplicable: needing(hasPositions, "it takes no position"),
    run: (context, { recipe, beyond }) =>
      context.eachWay(hasPositions, async (way) => {
        const file = context.file({ recipe });
        const { unit = "bytes", kind, pageSize, base } = way.addressing;
        const [total, count] = [file.texts[0]?.total(unit) ?? 0, countIn(way, 4)];
        const pages = way.addressing.unit ? Math.ceil(total / (count ?? pageSize ?? 1)) : total;
        const values =
          kind === "page"
            ? { start: pages + beyond + base, extent: count }
            : valuesFor(way.addressing, total + beyond, count);
        const judged = await context.call(way, file, values);
        if (holdsContent(judged))
          throw judged.blame(
            fault("paging.past-end", "content", "a position past the end gives content", NOTHING, showContent(judged)),
          );
        if (judged.fault?.requirement === "paging.past-end") throw judged.blame(judged.fault);
      }),
  }),
  property({
    id: "odd-position",
    covers: ["paging.odd-position"],
    given: fc.oneof(
      fc.integer({ min: -30, max: 0 }),
      fc.integer({ min: 2, max: 30 }).map((it) => it + 0.5),
      fc.constantFrom(...HUGE),
    ),
    examples: [0, -1, -3, -25, 2.5, 10.5, ...HUGE],
    cases: 6,
    files: () => [{ recipe: RECIPE }],
    inapplicable: needing((way) => oddValues(way, -1) !== undefined, "it takes no position"),
    run: (context, odd) =>
      context.eachWay(
        () => true,
        async (way) => {
          const values = oddValues(way, odd);
          if (!values || isDescribed(context, way.start ?? way.extent, odd)) return;
          const judged = await context.call(way, context.file({ recipe: RECIPE }), values);
          const kind = values.cursor
            ? "unknown"
            : odd === 0
              ? "zero"
              : odd < 0
                ? "negative"
                : odd < 2 ** 31
                  ? "fractional"
                  : "huge";
          context.steps.reach("odd position", kind);
          if (holdsContent(judged) && (values.cursor || !isExcused(way, judged, odd)))
            throw judged.blame(
              fault(
                "paging.odd-position",
                kind,
                `a position that is ${kind} gives other content`,
                NOTHING,
                showContent(judged),
              ),
            );
        },
      ),
  }),
];
