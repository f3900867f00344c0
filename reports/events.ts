import { cut, type Fields, fieldsOf, sameJson, show } from "../spec/judges/finding.ts";
import type { EventWindow } from "../spec/schemas/report.ts";
import { duration, number } from "./text.ts";

// A target's events may have any shape, so nothing here relies on one.

export const label = (value: unknown): string => cut(typeof value === "string" ? value : show(value), 40);

export const amount = (value: unknown): string => (typeof value === "number" ? number(value) : label(value));

/** Enough of an id to tell it from its neighbours. Ids that are ordered by time differ at their ends. */
export const shortId = (id: unknown): string => label(id).replace(/^(.{4}).{8,}(.{4})$/s, "$1…$2");

/** What an event tells besides its stage: its progress, its error or its time. */
export function detailOf({ progress, error, metrics }: Fields): string | undefined {
  const elapsed = fieldsOf(fieldsOf(metrics).elapsed_wall_ms).value;
  if (progress) return `${amount(fieldsOf(progress).completed)} of ${amount(fieldsOf(progress).total)}`;
  if (error) return label(fieldsOf(error).code);
  return typeof elapsed === "number" ? duration(elapsed) : undefined;
}

export const describeEvent = (event: Fields | undefined): string =>
  event
    ? `cursor ${label(event.cursor)}: ${label(event.tool)} ${label(event.stage)}, run ${shortId(event.run_id)}`
    : "nothing";

export interface EventPair {
  /** Its place in the reading, from 1. */
  place: number;
  expected?: Fields;
  actual?: Fields;
  /** The readings part ways here. */
  wrong: boolean;
}

export function pairsOf({ first, expected, actual }: EventWindow): EventPair[] {
  const indexes = [...Array(Math.max(expected.length, actual.length)).keys()];
  const wrongAt = indexes.find((index) => !sameJson(expected[index], actual[index]));
  return indexes.map((index) => ({
    place: first + index,
    expected: expected[index],
    actual: actual[index],
    wrong: index === wrongAt,
  }));
}

/** Both forms of the event at which the readings part ways, unless they have different events there. */
export function alteredEvent(window: EventWindow): [expected: Fields, actual: Fields] | undefined {
  const { expected, actual } = pairsOf(window).find(({ wrong }) => wrong) ?? {};
  return expected && actual && expected.cursor === actual.cursor ? [expected, actual] : undefined;
}
