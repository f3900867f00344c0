import type { Exploration, Program, Step } from "./program.ts";

const SMALL_BYTES = 100;
const NEEDED = ["do", "tool", "spoiling", "how", "of", "count"];

/** The list without a half, then without a quarter, and so on down to single items. */
function* withoutParts<Item>(items: Item[]): Iterable<Item[]> {
  for (let size = items.length >> 1; size >= 1; size >>= 1) {
    for (let start = 0; start < items.length; start += size) yield items.toSpliced(start, size);
  }
}

function* simplerSteps(step: Step): Iterable<Step> {
  for (const name of Object.keys(step)) {
    if (NEEDED.includes(name) || (name === "span" && step.do === "hold")) continue;
    const { [name as keyof Step]: _, ...rest } = step;
    yield rest as Step;
  }
  if (step.do === "burst" && step.count > 1)
    for (const share of [0.5, 0.9]) yield { ...step, count: Math.floor(step.count * share) };
  if (step.do === "crash") yield { ...step, do: "restart" };
}

function* smallerPrograms({ contents, steps }: Program): Iterable<Program> {
  for (const fewer of withoutParts(steps)) yield { contents, steps: fewer };
  for (const [index, step] of steps.entries())
    for (const simpler of simplerSteps(step)) yield { contents, steps: steps.with(index, simpler) };
  for (const [index, { size, unique, texture }] of contents.entries()) {
    if (size > SMALL_BYTES || texture)
      yield { steps, contents: contents.with(index, { size: Math.min(size, SMALL_BYTES), ...(unique && { unique }) }) };
  }
}

/** Every way to leave something out, the largest first. */
export function* smallerThan(programs: Exploration): Iterable<Exploration> {
  yield* withoutParts(programs);
  for (const [index, program] of programs.entries())
    for (const smaller of smallerPrograms(program)) yield programs.with(index, smaller);
}
