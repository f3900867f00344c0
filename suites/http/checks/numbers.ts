import fc from "fast-check";
import { OVERFLOW_BITS } from "../../../fixtures/generators/http-ranges.ts";
import { type ServedFile, SPARSE } from "../../../fixtures/generators/served-files.ts";
import { showSpan } from "../../../spec/judges/http/exchange.ts";
import { Lacking, Overdue } from "../../engine/check.ts";
import type { Answer } from "../answer.ts";
import { type HttpCheck, property } from "../check.ts";
import type { HttpContext } from "../context.ts";
import { SAMPLE_BYTES } from "../examiner.ts";
import { plainest } from "./support.ts";

const PLACES = {
  "the first position": (number) => `bytes=${number}-`,
  "the last position": (number) => `bytes=1-${number}`,
  "a suffix": (number) => `bytes=-${number}`,
  "both positions": (number) => `bytes=${number}-${number + 1n}`,
} satisfies Record<string, (number: bigint) => string>;

interface LargeNumber {
  place: keyof typeof PLACES;
  bits: number;
  /** Added to the power of two, so that a number that wraps around falls within the file. */
  plus: number;
}

const heldBy = ({ response, ruling }: Answer): string =>
  response?.status === 206 ? ruling.delivered.map(showSpan).join() : "";

async function askLarge(context: HttpContext, file: ServedFile, { place, bits, plus }: LargeNumber): Promise<void> {
  const rangeOf = (number: bigint): { Range: string } => ({ Range: PLACES[place](number) });
  if (!(await context.passes(file.name, { fields: rangeOf(BigInt(file.size + 9)) }))) return;
  const ask = (extra: number): Promise<Answer> =>
    context.ask(file.name, { fields: rangeOf(2n ** BigInt(bits) + BigInt(extra)), blame: "http.large-numbers" });
  const answer = await ask(plus);

  // Less than was asked is lawful, so a wrapped end shows only in that the part follows the low digits.
  const { size } = file;
  const wrapped = (extra: number): string => (place === "a suffix" ? `${size - extra}-${size - 1}` : `1-${extra}`);
  if (plus + 8 >= size || heldBy(answer) !== wrapped(plus)) return;
  context.demand("http.large-numbers", heldBy(await ask(plus + 7)) !== wrapped(plus + 7), {
    message: `a large number wraps around as ${place}`,
    expected: `bytes ${place === "a suffix" ? 0 : 1}-${size - 1}`,
    actual: `bytes ${wrapped(plus)}`,
    reproduce: context.script(context.site.file(file.name)).ending(answer),
  });
}

const around = (edge: number): string[] => [`${edge}-${edge + 15}`, `${edge - 8}-${edge + 7}`];
/** The most telling come first, since a slow server is not asked for them all. */
const SPARSE_RANGES = [
  ...around(2 ** 32),
  ...around(2 ** 31),
  "0-15",
  "-16",
  `${SPARSE.size - 16}-`,
  `${SPARSE.size}-`,
];
/** A server that hashes a file for each answer takes seconds for each of these. */
const SPARSE_TIME_MS = 5_000;

async function askSparse(context: HttpContext): Promise<void> {
  const { site, signal } = context;
  const file = site.file(SPARSE.name);
  const questionOf = (range: string) => ({ fields: { Range: `bytes=${range}` }, hangUpAfter: SAMPLE_BYTES });
  const { response, crash, fault } = await site.examiner.ask(file, questionOf("0-0"), signal);
  const isRefused = fault?.kind === "late" || (response && response.status >= 400 && response.status !== 416);
  if (isRefused && !crash) throw new Lacking("the server does not serve a file of 4 GiB");

  const deadline = Date.now() + SPARSE_TIME_MS * Math.max(site.timeScale, 1);
  const tooSlow = new Lacking("the server is too slow with a file of 4 GiB");
  // A request may wait long for its turn, so one quick answer shows that the server is not what is slow.
  let isQuick = false;
  for (const range of SPARSE_RANGES) {
    const askedAt = Date.now();
    if (askedAt > deadline && !isQuick) throw tooSlow;
    const answer = await context
      .send(file, questionOf(range), undefined, true)
      .catch((error) => Promise.reject(error instanceof Overdue ? tooSlow : error));
    isQuick ||= Date.now() - askedAt < SPARSE_TIME_MS / SPARSE_RANGES.length;
    if (answer.ruling.findings.length > 0) return;
    if (answer.response?.status === 200) throw new Lacking("the server ignores a range of a file of 4 GiB");
  }
  context.steps.reach("file size", "over 4 GiB");
}

export function numberChecks(files: ServedFile[]): HttpCheck[] {
  const places = Object.keys(PLACES) as LargeNumber["place"][];
  return [
    property({
      id: "large-numbers",
      covers: ["http.large-numbers"],
      ranged: true,
      given: fc.record({
        place: fc.constantFrom(...places),
        bits: fc.constantFrom(...OVERFLOW_BITS),
        plus: fc.integer({ min: -2, max: 500 }),
      }),
      examples: OVERFLOW_BITS.flatMap((bits) => places.slice(0, 3).map((place) => ({ place, bits, plus: 5 }))),
      cases: 15,
      run: (context, given) => askLarge(context, plainest(files), given),
    }),
    property({
      id: "ranges-past-4-gib",
      covers: ["http.range-bytes", "http.content-range", "http.satisfiable"],
      alsoTests: ["http.large-numbers", "http.unsatisfiable"],
      supplementary: true,
      requires: ["a sparse file"],
      writes: true,
      given: fc.constant(null),
      examples: [null],
      cases: 0,
      run: askSparse,
    }),
  ];
}
