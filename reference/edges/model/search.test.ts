import fc from "fast-check";
import { expect, test } from "vitest";
import { INLINE_LIMIT_BYTES } from "../../../spec/limits.ts";
import { modelTools } from "../../testing/model.ts";

const filler = fc
  .tuple(fc.constantFrom("x", "€"), fc.constantFrom(0, 0, 3, 3, 3, 500, 21_843, 65_533))
  .map(([unit, count]) => unit.repeat(count));
const line = fc.tuple(filler, fc.constantFrom("", "", "née"), filler).map((parts) => parts.join(""));
const PATTERNS = [
  [{ pattern: "née" }, /née/],
  [{ pattern: "(?i)^NÉE", regex: true }, /^née/],
  [{ pattern: "e$|^$", regex: true }, /e$|^$/],
  [{ pattern: "^€|x$", regex: true }, /^€|x$/],
];

test("a search finds the lines that a plain one does, with true numbers and context, page after page", async () => {
  const { retain, search } = await modelTools();
  const short = fc.array(fc.constantFrom("", "x", "née", "xnée€"), { maxLength: 80, size: "max" });
  const lines = fc.tuple(short, fc.array(line, { maxLength: 3 }), short).map((parts) => parts.flat());
  const agrees = fc.asyncProperty(
    lines,
    fc.constantFrom(...PATTERNS),
    fc.nat(3),
    fc.constantFrom("\n", "\r\n"),
    async (all, [input, plain], context_lines, end) => {
      const output = await retain(all.map((it) => it + end).join("") + (all.length % 2 ? "née" : ""));
      if (all.length % 2) all = [...all, "née"];
      const expected = all.flatMap((it, index) => (plain.test(it) ? [index + 1] : []));
      const found: number[] = [];
      const shown = new Set<number>();
      let cursor: string | undefined;
      do {
        const answer = await search({ output, ...input, context_lines, cursor });
        expect(answer.size).toBeLessThanOrEqual(INLINE_LIMIT_BYTES);
        expect(answer.text).toContain(`[${expected.length} of ${all.length} lines`);
        for (const [, number, mark, text] of answer.text.matchAll(/^(\d+)([:-])(.*)$/gm)) {
          if (mark === ":") found.push(Number(number));
          shown.add(Number(number));
          if (all[number - 1].length < 100) expect(text).toBe(all[number - 1]);
          else expect(text).toMatch(/^[^\ufffd]*\[(truncated|part of a longer line)/);
        }
        cursor = answer.cursor;
      } while (cursor);
      expect(found).toEqual(expected);
      const near = all.flatMap((_, index) =>
        expected.some((it) => Math.abs(it - index - 1) <= context_lines) ? [index + 1] : [],
      );
      expect([...shown].sort((a, b) => a - b)).toEqual(near);
    },
  );
  await fc.assert(agrees, { numRuns: 40 });
});

test.for([false, true])(
  "a match deep in one long line is shown, with a cursor that reads on (regex: %s)",
  async (regex) => {
    const { retain, search, read } = await modelTools();
    const output = await retain(`${"é".repeat(98_302)}needle${"y".repeat(50_000)}`);
    const { text } = await search({ output, pattern: "needle", regex });
    expect(text).toMatch(/^1:…é+needley+…/);
    expect((await read({ output, cursor: /cursor "(\w+)"/.exec(text)[1] })).text).toMatch(
      /^1\té{60,61}needley{10000}/m,
    );
  },
);

test("the widest answer fits the inline limit", async () => {
  const { retain, search } = await modelTools();
  const output = await retain(`${`${"\x01".repeat(900)}\n`.repeat(31)}${"\x01".repeat(900)}hit\n`.repeat(30));
  for (const context_lines of [0, 7, 15]) {
    const { size, cursor } = await search({ output, pattern: "hit", context_lines });
    expect([size <= INLINE_LIMIT_BYTES, typeof cursor]).toEqual([true, "string"]);
  }
});

test("a pattern that would backtrack for ever is answered", async () => {
  const { retain, search } = await modelTools();
  const output = await retain(`${"a".repeat(50_000)}!\n`);
  expect((await search({ output, pattern: "^(a+)+$", regex: true })).text).toContain("0 of 1 lines");
});

test.for([
  [{ pattern: "(a)\\1", regex: true }, "backreferences"],
  [{ pattern: "(a|b){900}", regex: true }, "too complex"],
  [{ pattern: "a\nb" }, "line break"],
  [{ pattern: "" }, "pattern"],
  [{ pattern: "a", cursor: "c0_0_abcdef" }, "Copy it exactly"],
])("%o is an error that says what to do", async ([input, advice]) => {
  const { retain, search } = await modelTools();
  expect(await search({ output: await retain("a"), ...input })).toMatchObject({
    isError: true,
    text: expect.stringContaining(advice),
  });
});
