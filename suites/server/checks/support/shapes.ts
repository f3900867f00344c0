import fc from "fast-check";
import { allOf } from "../../../../fixtures/generators/all-of.ts";
import { type Binary, unique } from "../../../../fixtures/generators/binary.ts";
import { anyReading, at, type Reading } from "../../../../fixtures/generators/ranges.ts";

export const SMALL: Binary = { size: 20_000 };

/** A full range, a short last piece and the empty read, since servers often take another path for each. */
export const READINGS: Reading[] = [at(0), at(16_384), at(20_000, 1)].map((range) => ({ binary: SMALL, range }));
export const UNIQUE_READING: Reading = { binary: unique(20_000), range: at(100, 1_000) };

/** `warm` makes a read before the change under test, for a server to remember. Both ways hide bugs. */
export const warmth = fc.record({ reading: anyReading, warm: fc.boolean() });
export const WARM_AND_COLD = READINGS.flatMap((reading) => [true, false].map((warm) => ({ reading, warm })));

/** Generated cases of a property that waits for a pass or a restart. */
export const SLOW_CASES = 2;

/** For a check that is one fixed scenario. */
export const fixed = { given: fc.constant(null), examples: [null], cases: 0 };

/** For a check whose cases are too costly to generate: these are all of them. */
export const only = <Given>(
  ...examples: Given[]
): { given: fc.Arbitrary<Given>; examples: Given[]; cases: number } => ({
  given: fc.constantFrom(...examples),
  examples,
  cases: 0,
});

export const namesOf = <Table extends object>(table: Table): (keyof Table & string)[] =>
  Object.keys(table) as (keyof Table & string)[];

export const BOTH = [false, true];

/** For a check with so few possible cases that it runs every one, in place of a sample. */
export function every<Given extends object>(
  choices: { [Name in keyof Given]: readonly Given[Name][] },
): ReturnType<typeof only<Given>> {
  const entries = Object.entries<readonly unknown[]>(choices);
  const combinations = entries.reduce(
    (partial, [name, values]) => partial.flatMap((it) => values.map((value) => ({ ...it, [name]: value }))),
    [{}],
  );
  return only(...(combinations as Given[]));
}

/** For a check that tries every item of a list in one case, once for each of `targets`. */
export function sweeps<On, Item>(
  targets: On[],
  itemsFor: (on: On) => Item[],
): ReturnType<typeof only<{ on: On; each: Item[] }>> {
  const examples = targets.map((on) => ({ on, each: itemsFor(on) }));
  return {
    given: fc.record(
      { on: fc.noShrink(fc.constantFrom(...targets)), each: allOf<Item>([]) },
      { noNullPrototype: true },
    ),
    examples,
    cases: 0,
  };
}

/** A hash that differs in one digit. */
export function otherHash(hash: string, digit = 63): string {
  return hash.slice(0, digit) + (hash[digit] === "a" ? "b" : "a") + hash.slice(digit + 1);
}

/** The change that makes a call pin another hash than the artifact's. */
export const wrongPin = ({ sha256 }: { sha256: string }, digit?: number): { artifact_sha256: string } => ({
  artifact_sha256: otherHash(sha256, digit),
});
