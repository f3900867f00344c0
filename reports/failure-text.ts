import type { Counterexample } from "../spec/schemas/report.ts";
import { counted, oneLine } from "./text.ts";

const LABEL_WIDTH = 11;

const QUOTED_ID_OR_HASH = /"([0-9a-f]{4})(?:[0-9a-f-]{28}|[0-9a-f]{56})([0-9a-f]{4})"/g;

const abridged = (line: string): string => line.replace(QUOTED_ID_OR_HASH, '"$1…$2"');

function labelled(label: string, lines: string[]): string[] {
  return lines
    .flatMap((line) => line.trimEnd().split(/\r?\n/))
    .map((line, index) => `${(index === 0 ? label : "").padEnd(LABEL_WIDTH)}${line}`);
}

export const origin = ({ check, shrinks }: Counterexample): string =>
  shrinks > 0 ? `${check}, shrunk ${counted(shrinks, "time")}` : check;

/** A failure as lines of text, which each format still has to escape. */
export function failureLines(example: Counterexample): string[] {
  const steps = example.steps.map(
    (step, index) => `${index + 1}. ${oneLine(step)}${index + 1 === example.wrong_step ? "  ← wrong" : ""}`,
  );
  const exchanges = example.exchanges.flatMap(({ request, response }, index, { length }) => {
    const lines = [`→ ${oneLine(request)}`, `← ${oneLine(response)}`];
    // The last exchange keeps its ids whole, for a search of the target's log.
    return index === length - 1 ? lines : lines.map(abridged);
  });
  return [
    ...labelled("Found", [oneLine(example.message)]),
    ...labelled("Expected", [example.expected]),
    ...labelled("Actual", [example.actual]),
    ...labelled("Check", [origin(example)]),
    ...labelled("Steps", steps),
    ...labelled("Exchanges", exchanges),
    ...labelled("Log", example.log ? [example.log] : []),
    ...labelled("Reproduce", example.reproduce ? [example.reproduce] : []),
    ...labelled("Replay", [example.replay]),
  ];
}
