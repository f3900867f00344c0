import fc from "fast-check";
import { expect, test } from "vitest";
import { recipes, textOf } from "../../../fixtures/generators/text-files.ts";
import { toText } from "./marks.ts";
import { judgeRead } from "./read.ts";
import { readingOf } from "./reading.ts";
import { NO_STYLE } from "./style.ts";
import { windowOf } from "./window.ts";

const RUNS = { seed: 1, numRuns: 150 };
const addressing = { kind: "start-count", unit: "lines", base: 0 };
const FORMS = [
  (rows) => ({ texts: [rows.join("\n")] }),
  (rows) => ({ texts: [`<file>\n${rows.map((it, at) => `#${at}| ${it}`).join("\n")}\n</file>`] }),
  (rows) => ({ texts: [`Result: ${JSON.stringify({ rows })}`] }),
  (rows) => ({ texts: [], data: { blob: Buffer.from(rows.join("\n")).toString("base64") } }),
];

function faultOf(file, values, answer) {
  const reading = readingOf({ file, names: [], addressing, values }, { refused: false, ...answer });
  return judgeRead(reading, windowOf(addressing, values, file), { style: NO_STYLE }).fault;
}
const rowsOf = (file) => toText(file.bytes).replace(/\n$/, "").split("\n");

test("the right lines pass in every form", () => {
  const given = recipes(40, { letters: [undefined, "wide", "awkward"] });
  const holds = (recipe, first, form) => {
    const [file, start] = [textOf(recipe), first % recipe.lines];
    expect(faultOf(file, { start, extent: 5 }, form(rowsOf(file).slice(start, start + 5)))).toBeUndefined();
  };
  fc.assert(fc.property(given, fc.nat(), fc.constantFrom(...FORMS), holds), RUNS);
});

test.each([
  ["paging.position", (rows) => rows.slice(3, 8)],
  ["paging.position", (rows) => rows.slice(2, 8)],
  ["paging.unaltered", (rows) => [rows[2], rows[4], rows[3], rows[5], rows[6]]],
])("wrong lines fail %s in every form", (requirement, wrong) => {
  const fails = (salt, form) => {
    const file = textOf({ lines: 12, lengths: "short", salt });
    expect(faultOf(file, { start: 2, extent: 5 }, form(wrong(rowsOf(file))))?.requirement).toBe(requirement);
  };
  fc.assert(fc.property(fc.nat(), fc.constantFrom(...FORMS), fails), RUNS);
});

test("an answer without the content never passes for it", () => {
  const file = textOf({ lines: 3 });
  const findsNothing = (text, data) => {
    const reading = readingOf({ file, names: [], addressing, values: {} }, { refused: false, texts: [text], data });
    const { fault, declined } = judgeRead(reading, windowOf(addressing, {}, file), { style: NO_STYLE });
    expect(fault ?? declined).toBeTruthy();
  };
  fc.assert(fc.property(fc.string({ unit: "binary" }), fc.jsonValue(), findsNothing), RUNS);
});
