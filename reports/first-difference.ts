import { type Fields, sameJson, show } from "../spec/judges/finding.ts";

const asStored = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));

/** The first of the keys at which two records differ, with both values. */
export function firstDifference(
  a: Fields,
  b: Fields,
  keys: string[],
): { key: string; a: string; b: string } | undefined {
  const key = keys.find((name) => !sameJson(asStored(a[name]), asStored(b[name])));
  return key === undefined ? undefined : { key, a: show(a[key]), b: show(b[key]) };
}
