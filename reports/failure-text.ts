import { summaryOf } from "../spec/judges/causes.ts";
import type { Counterexample, EventWindow } from "../spec/schemas/report.ts";
import { alteredEvent, describeEvent, pairsOf } from "./events.ts";
import { comparedObjects, compareFields } from "./fields.ts";
import { foldedSteps, foldTitle, type NumberedStep, numberedSteps } from "./steps.ts";
import { counted, oneLine } from "./text.ts";

/** `headline` is what was found and how to replay it. `usual` leaves out repeated steps and earlier exchanges. */
export type Detail = "headline" | "usual" | "full";

const LABEL_WIDTH = 11;
const MAX_FIELDS = 8;
const WRONG = "  ← wrong";

const QUOTED_ID_OR_HASH = /"([0-9a-f]{4})(?:[0-9a-f-]{28}|[0-9a-f]{56})([0-9a-f]{4})"/g;

const abridged = (line: string): string => line.replace(QUOTED_ID_OR_HASH, '"$1…$2"');

export function labelled(label: string, lines: (string | undefined)[]): string[] {
  return lines
    .flatMap((line) => line?.trimEnd().split(/\r?\n/) ?? [])
    .map((line, index) => `${(index === 0 ? label : "").padEnd(LABEL_WIDTH)}${line}`);
}

export const origin = ({ check, shrinks }: Counterexample): string =>
  shrinks > 0 ? `${check}, shrunk ${counted(shrinks, "time")}` : check;

/** The finding's message, where it tells more than the summary and the steps do. */
export const remarkOf = (example: Counterexample): string | undefined =>
  [summaryOf(example), ...example.steps].some((text) => text.includes(example.message)) ? undefined : example.message;

function stepLine(step: NumberedStep | NumberedStep[]): string {
  if (Array.isArray(step)) return `(${foldTitle(step)})`;
  return `${step.number}. ${oneLine(step.text)}${step.overlap ? ` (${step.overlap})` : ""}${step.wrong ? WRONG : ""}`;
}

function exchangeLines(exchanges: Counterexample["exchanges"]): string[] {
  return exchanges.flatMap(({ request, response }, index) => {
    const lines = [`→ ${oneLine(request)}`, `← ${oneLine(response)}`];
    // The last exchange keeps its ids whole, for a search of the target's log.
    return index === exchanges.length - 1 ? lines : lines.map(abridged);
  });
}

function eventLines(window: EventWindow): string[] {
  return pairsOf(window).map(({ place, expected, actual, wrong }) => {
    const inPlaceOf = alteredEvent(window) ? "" : `: expected ${describeEvent(expected)}`;
    return oneLine(`${place}. ${describeEvent(actual)}${wrong ? WRONG + inPlaceOf : ""}`);
  });
}

/** Events and objects are long, so the usual detail has only what differs in them. */
function comparisonLines(example: Counterexample, detail: Detail): string[] {
  const objects = comparedObjects(example);
  const fields = (objects ? compareFields(...objects) : []).filter(({ differs }) => differs).slice(0, MAX_FIELDS);
  const pointed = [
    ...labelled("Events", example.events ? eventLines(example.events) : []),
    ...labelled(
      "Differs",
      fields.map((it) => oneLine(`${it.name}: expected ${it.expected}, got ${it.actual}`)),
    ),
  ];
  const whole = [...labelled("Expected", [example.expected]), ...labelled("Actual", [example.actual])];
  return detail === "usual" && pointed.length > 0 ? pointed : [...whole, ...pointed];
}

/** A failure as lines of text, which each format still has to escape. */
export function failureLines(example: Counterexample, detail: Detail): string[] {
  const found = labelled(
    "Found",
    [summaryOf(example), remarkOf(example)].map((it) => it && oneLine(it)),
  );
  const replay = labelled("Replay", [example.replay]);
  if (detail === "headline") return [...found, ...replay];
  // The last call has nothing to do with a wrong reading of the ledger.
  const telling = example.events ? [] : example.exchanges.slice(-1);
  return [
    ...found,
    ...comparisonLines(example, detail),
    ...labelled("Check", [origin(example)]),
    ...labelled("Steps", (detail === "full" ? numberedSteps(example) : foldedSteps(example)).map(stepLine)),
    ...labelled("Exchanges", exchangeLines(detail === "full" ? example.exchanges : telling)),
    ...labelled("Log", [example.log || undefined]),
    ...labelled("Reproduce", [example.reproduce || undefined]),
    ...replay,
  ];
}
