import type { Counterexample } from "../spec/schemas/report.ts";
import { counted, oneLine } from "./text.ts";

const LABEL_WIDTH = 11;

function labelled(label: string, lines: string[]): string[] {
  return lines
    .flatMap((line) => line.trimEnd().split(/\r?\n/))
    .map((line, index) => `${(index === 0 ? label : "").padEnd(LABEL_WIDTH)}${line}`);
}

export const origin = ({ check, shrinks }: Counterexample): string =>
  shrinks > 0 ? `${check}, shrunk ${counted(shrinks, "time")}` : check;

/** A failure as lines of text, which each format still has to escape. */
export function failureLines(example: Counterexample): string[] {
  const steps = example.steps.map((step, index) => `${index + 1}. ${oneLine(step)}`);
  const exchanges = example.exchanges.flatMap(({ request, response }) => [
    `→ ${oneLine(request)}`,
    `← ${oneLine(response)}`,
  ]);
  return [
    ...labelled("Found", [oneLine(example.message)]),
    ...labelled("Expected", [example.expected]),
    ...labelled("Actual", [example.actual]),
    ...labelled("Check", [origin(example)]),
    ...labelled("Steps", steps),
    ...labelled("Exchanges", exchanges),
    ...labelled("Log", example.log ? [example.log] : []),
    ...labelled("Replay", [example.replay]),
  ];
}
