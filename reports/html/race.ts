import type { Counterexample } from "../../spec/schemas/report.ts";
import { type Markup, markup } from "../markup.ts";
import { groupBy } from "../outline.ts";
import { type NumberedStep, numberedSteps } from "../steps.ts";
import { SIGNS } from "./parts.ts";

/** More do not fit on a phone. */
const MAX_STEPS = 10;
const MAX_STEPS_AFTER_THE_WRONG_ONE = 3;

type TimedStep = NumberedStep & NonNullable<Counterexample["timeline"]>[number];

const overlaps = (a: TimedStep, b: TimedStep): boolean => a.number < b.number && b.sent_ms < a.answered_ms;

/** The steps around the wrong one, from the first to the last that overlap. There are none where that is no race. */
function racingSteps(example: Counterexample): TimedStep[] {
  const all = numberedSteps(example).flatMap((step, index) => {
    const time = example.timeline?.[index];
    return time ? [{ ...step, ...time }] : [];
  });
  const { wrong_step } = example;
  const near = wrong_step ? all.slice(0, wrong_step + MAX_STEPS_AFTER_THE_WRONG_ONE).slice(-MAX_STEPS) : all;
  const races = (step: TimedStep): boolean => near.some((other) => overlaps(step, other) || overlaps(other, step));
  if (near.length > MAX_STEPS || !near.some(races)) return [];
  const matters = (step: TimedStep): boolean => step.wrong || races(step);
  return near.slice(near.findIndex(matters), near.findLastIndex(matters) + 1);
}

/** Puts each step in the first row that is free when it is sent. */
function rowsOf(steps: TimedStep[]): TimedStep[][] {
  const rows: TimedStep[][] = [];
  for (const step of steps) {
    const free = rows.find((row) => !row.some((other) => overlaps(other, step)));
    if (free) free.push(step);
    else rows.push([step]);
  }
  return rows;
}

/** A call in short, such as "read_range → ok". Any other step is left for its bar to cut. */
function gist({ text, caller }: TimedStep): string {
  if (!caller) return text;
  const [verb] = text.replace(`${caller}: `, "").split(" ");
  return `${verb}${/ → \S+$/.exec(text)?.[0] ?? ""}`;
}

/**
 * The callers of a race over time. Columns stand for the order of sendings and answers, and not for milliseconds,
 * since the order is what makes an answer wrong. The steps tell the same in words.
 */
export function raceDiagram(example: Counterexample): Markup | undefined {
  const steps = racingSteps(example);
  if (steps.length === 0) return undefined;
  const moments = steps
    .flatMap((step) => [step.sent_ms, step.answered_ms].map((time) => ({ step, time })))
    .sort((a, b) => a.time - b.time)
    .map(({ step }) => step);
  // The grid's lines count from 1, and its first column has the callers' names.
  const columns = (step: TimedStep): string => `${moments.indexOf(step) + 2}/${moments.lastIndexOf(step) + 3}`;
  const lanes = [...groupBy(steps, ({ caller }) => caller ?? "rangecheck")].flatMap(([name, own]) =>
    rowsOf(own).map((row, index) => ({ name: index === 0 ? name : "", row })),
  );

  const guides = steps
    .filter(({ caller }) => !caller)
    .map((step) => markup`<i style="grid-row:1/span ${lanes.length};grid-column:${columns(step)}"></i>`);
  const bars = lanes.map(({ name, row }, index) => [
    markup`<span class="caller" style="grid-row:${index + 1}">${name}</span>`,
    row.map((step) => {
      const tone = step.wrong ? "bad" : step.caller ? "info" : "warn";
      return markup`<span class="span ${tone}" style="grid-row:${index + 1};grid-column:${columns(step)}" title="${step.text}"><b>${step.number}${step.wrong && ` ${SIGNS.bad}`}</b> <span>${gist(step)}</span></span>`;
    }),
  ]);
  return markup`<figure class="race"><div aria-hidden="true" style="--moments:${moments.length}">${guides}${bars}</div>
<figcaption class="note">Time runs to the right, in order but not to scale. A bar spans a step from its sending to its answer.${example.wrong_step ? ` Step ${example.wrong_step} got the wrong answer.` : ""}</figcaption></figure>`;
}
