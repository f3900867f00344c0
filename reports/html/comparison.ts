import { cut, type Fields } from "../../spec/judges/finding.ts";
import type { Counterexample, EventWindow } from "../../spec/schemas/report.ts";
import { alteredEvent, describeEvent, pairsOf } from "../events.ts";
import { type ComparedField, comparedObjects, compareFields } from "../fields.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { counted } from "../text.ts";
import { fold, note, table } from "./parts.ts";

/** The names of two things that should be equal. */
export type Sides = [string, string];

const EXPECTED_AND_ACTUAL: Sides = ["Expected", "Actual"];
const MAX_FIELDS = 24;
const MAX_TEXT_CHARACTERS = 4_000;
/** Texts that share less than this at their ends are different things, and not one thing with a flaw. */
const LEAST_SHARED_CHARACTERS = 8;

const markedIf = (differs: boolean, content: Content): Content => (differs ? markup`<mark>${content}</mark>` : content);

/** Two objects field by field. Those that differ are marked, and the rest is folded. */
export function fieldComparison(first: Fields, second: Fields, sides = EXPECTED_AND_ACTUAL): Markup {
  const tableOf = (some: ComparedField[]): Markup => {
    const rows = some.slice(0, MAX_FIELDS).map((it) => [it.name, it.expected, markedIf(it.differs, it.actual)]);
    return markup`${table(["Field", ...sides], rows)}${some.length > MAX_FIELDS && note(`And ${some.length - MAX_FIELDS} more.`)}`;
  };
  const all = compareFields(first, second);
  const [differing, equal] = [all.filter(({ differs }) => differs), all.filter(({ differs }) => !differs)];
  return markup`<div class="compared">${differing.length > 0 && tableOf(differing)}
${equal.length > 0 && fold(`${counted(equal.length, "field")} alike`, tableOf(equal))}</div>`;
}

/** The events around the place where two readings part ways. Where one event has two forms, also its fields. */
export function eventComparison(window: EventWindow, sides = EXPECTED_AND_ACTUAL): Markup {
  const rows = pairsOf(window).map(({ place, expected, actual, wrong }) => [
    `event ${place}`,
    describeEvent(expected),
    markedIf(wrong, describeEvent(actual)),
  ]);
  const altered = alteredEvent(window);
  return markup`<div class="compared events">${table(["Place", ...sides], rows)}</div>
${altered && fieldComparison(...altered, sides)}`;
}

function sharedLength(a: string[], b: string[]): number {
  const index = a.findIndex((character, at) => character !== b[at]);
  return index < 0 ? a.length : index;
}

function textComparison(expected: string, actual: string): Markup {
  const [a = [], b = []] = [expected, actual].map((text) => [...cut(text, MAX_TEXT_CHARACTERS)]);
  const start = sharedLength(a, b);
  const end = sharedLength(a.slice(start).reverse(), b.slice(start).reverse());
  const side = (tone: string, title: string, text: string[]): Markup => {
    const [before, middle, after] = [[0, start], [start, text.length - end], [text.length - end]].map((span) =>
      text.slice(...span).join(""),
    );
    const flaw = markedIf(start + end >= LEAST_SHARED_CHARACTERS && middle !== "", middle);
    return markup`<div class="${tone}"><h4>${title}</h4><pre>${before}${flaw}${after}</pre></div>`;
  };
  return markup`<div class="versus">${side("good", "Expected", a)}${side("bad", "Actual", b)}</div>`;
}

/** What a failure expected beside what it got, with the difference marked. */
export function comparison(example: Counterexample): Markup {
  if (example.events) return eventComparison(example.events);
  const objects = comparedObjects(example);
  return objects ? fieldComparison(...objects) : textComparison(example.expected, example.actual);
}
