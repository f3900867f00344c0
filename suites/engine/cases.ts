import { hash } from "node:crypto";
import fc from "fast-check";
import type { Check } from "./check.ts";

const DEFAULT_CASES = 25;

/** A check's own seed, so that its cases do not depend on which other checks run, or when. */
const seedOf = (check: Check, seed: number): number => hash("sha256", `${seed}/${check.id}`, "buffer").readInt32BE();

/** The examples, then the generated cases. */
export function casesOf(check: Check, seed: number, effort: number): unknown[] {
  const { examples = [], cases = DEFAULT_CASES } = check;
  const numRuns = examples.length + Math.ceil(cases * effort);
  return fc.sample(check.series?.() ?? check.given, { seed: seedOf(check, seed), examples, numRuns });
}

/** Tries ever smaller forms of case number `index`, going on from each one that `fails`, until the time is up. */
export async function shrink(
  check: Check,
  { seed, index, given: failing, timeLimitMs }: { seed: number; index: number; given: unknown; timeLimitMs: number },
  fails: (given: unknown) => Promise<boolean>,
): Promise<number> {
  const { numShrinks } = await fc.check(
    fc.asyncProperty(check.given, async (given) => !(await fails(given))),
    {
      seed: seedOf(check, seed),
      examples: (check.series ? [failing] : check.examples)?.map((example): [unknown] => [example]),
      path: String(check.series ? 0 : index),
      numRuns: 1,
      skipAllAfterTimeLimit: timeLimitMs,
    },
  );
  return numShrinks;
}
