import { type Fields, isObject, sameJson, show } from "../spec/judges/finding.ts";
import type { Counterexample } from "../spec/schemas/report.ts";
import { alteredEvent, label } from "./events.ts";

const MAX_DEPTH = 3;

export interface ComparedField {
  /** Such as `error.code`. */
  name: string;
  expected: string;
  actual: string;
  differs: boolean;
}

function leavesOf(fields: Fields, path: string[] = []): [string, unknown][] {
  return Object.entries(fields).flatMap(([name, value]): [string, unknown][] =>
    isObject(value) && path.length < MAX_DEPTH && Object.keys(value).length > 0
      ? leavesOf(value, [...path, name])
      : [[[...path, name].join("."), value]],
  );
}

/** Each field of either object, with both of its values as a person reads them. */
export function compareFields(expected: Fields, actual: Fields): ComparedField[] {
  const [wanted, got] = [new Map(leavesOf(expected)), new Map(leavesOf(actual))];
  return [...new Set([...wanted.keys(), ...got.keys()])].map((name) => ({
    name: label(name),
    expected: show(wanted.get(name)),
    actual: show(got.get(name)),
    differs: !sameJson(wanted.get(name), got.get(name)),
  }));
}

function objectIn(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** What a failure expected and what it got, where those are two forms of one object. */
export function comparedObjects({ events, expected, actual }: Counterexample): [Fields, Fields] | undefined {
  if (events) return alteredEvent(events);
  const [wanted, got] = [expected, actual].map(objectIn);
  // Two objects that differ only in what was cut from them show nothing side by side.
  return wanted && got && !sameJson(wanted, got) ? [wanted, got] : undefined;
}
