import fc from "fast-check";
import { MIB } from "../../../fixtures/generators/binary.ts";
import {
  edgeRanges,
  INVALID_RANGES,
  RANGE_SHAPES,
  type RangeCase,
  rangeCase,
  seamRanges,
  spread,
  UNKNOWN_UNITS,
} from "../../../fixtures/generators/http-ranges.ts";
import { EMPTY, type ServedFile } from "../../../fixtures/generators/served-files.ts";
import { type HttpCheck, property } from "../check.ts";
import type { HttpContext } from "../context.ts";
import { modest, plainest, sized } from "./support.ts";

async function askRange(context: HttpContext, { file, range }: RangeCase): Promise<void> {
  await context.ask(file, { fields: { Range: range } });
}

/** A check of these ranges of one file, and of no others. */
const each = (file: ServedFile, ranges: string[]) => ({
  given: fc.constant<RangeCase>({ file: file.name, range: ranges[0] ?? "" }),
  examples: ranges.map((range) => ({ file: file.name, range })),
  cases: 0,
  run: askRange,
});

export function rangeChecks(files: ServedFile[]): HttpCheck[] {
  const small = plainest(files);
  const { size } = small;
  const [first = "", second = "", third = ""] = spread(3, size, 5);
  const lists = (...sets: string[][]): RangeCase[] => sets.map((set) => ({ file: small.name, range: `bytes=${set}` }));
  const [wide = small] = sized(files, 1, 2 * MIB).slice(-1);
  const ofWide = (ranges: string[]): RangeCase[] => ranges.map((it) => ({ file: wide.name, range: `bytes=${it}` }));
  const atDigits = seamRanges(wide.size, 10);
  return [
    property({
      id: "each-form-of-range",
      covers: ["http.range-bytes", "http.content-range", "http.range-asked", "http.satisfiable", "http.unsatisfiable"],
      ranged: true,
      ...each(small, [...edgeRanges(size), "BYTES=0-9"]),
      atOnce: Infinity,
    }),
    property({
      id: "ranges-at-boundaries",
      covers: ["http.range-bytes", "http.content-range", "http.range-asked", "http.satisfiable", "http.partial-fields"],
      ranged: true,
      given: rangeCase(sized(files, 1, 2 * MIB), RANGE_SHAPES.satisfiable),
      examples: ofWide([...seamRanges(wide.size, 2, 4_096), ...atDigits]),
      cases: 170,
      run: askRange,
    }),
    property({
      id: "ranges-of-a-large-file",
      covers: ["http.range-bytes"],
      ranged: true,
      given: rangeCase(files.slice(-1), RANGE_SHAPES.satisfiable),
      examples: files.slice(-1).map(({ name }) => ({ file: name, range: "bytes=1-" })),
      cases: 8,
      run: askRange,
    }),
    property({
      id: "ranges-past-the-end",
      covers: ["http.unsatisfiable"],
      ranged: true,
      given: rangeCase(modest(files), RANGE_SHAPES.unsatisfiable),
      run: askRange,
    }),
    property({
      id: "ranges-of-an-empty-file",
      covers: ["http.content-range", "http.whole"],
      supplementary: true,
      writes: true,
      ...each(EMPTY, ["bytes=0-", "bytes=0-0", "bytes=-1", "bytes=-0", "bytes=1-", "bytes=0-9,20-29"]),
    }),
    property({
      id: "invalid-ranges",
      covers: ["http.invalid-range"],
      ranged: true,
      ...each(small, INVALID_RANGES),
    }),
    property({
      id: "unknown-units",
      covers: ["http.unknown-unit"],
      ranged: true,
      ...each(small, UNKNOWN_UNITS),
    }),
    property({
      id: "several-ranges",
      covers: ["http.range-asked", "http.satisfiable", "http.multipart"],
      supplementary: true,
      alsoTests: ["http.part-order", "http.part-type"],
      given: rangeCase(modest(files), RANGE_SHAPES.several),
      examples: lists([first, third], [first, `${size}-`], [`${size}-`, second], ["0-0", "-1"], ["0-9", "5-14"]),
      cases: 60,
      run: askRange,
    }),
    property({
      id: "multipart-framing",
      covers: ["http.multipart", "http.part-order", "http.part-type"],
      requires: ["multipart"],
      given: rangeCase(modest(files, 1_000), RANGE_SHAPES.apart),
      examples: [
        ...lists([first, third], [third, first], [first, second, third], [second, third, first]),
        // A server that predicts the length of the whole must count each position's digits.
        ...ofWide(atDigits.map((it) => `${it},-1`)),
      ],
      run: askRange,
    }),
  ];
}
