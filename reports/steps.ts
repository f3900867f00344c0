import type { Counterexample } from "../spec/schemas/report.ts";

/** Fewer repeats than this are read faster than a note that they were left out. */
const FEWEST_FOLDED = 4;

/** The steps just before the wrong one are what makes it wrong, however often their like came earlier. */
const KEPT_BEFORE_THE_WRONG_STEP = 2;

const OVERLAP = / \((answered after step \d+ began)\)$/;

export interface NumberedStep {
  number: number;
  text: string;
  /** Such as "answered after step 8 began". */
  overlap?: string;
  wrong: boolean;
}

export const numberedSteps = ({ steps, wrong_step }: Counterexample): NumberedStep[] =>
  steps.map((step, index) => ({
    number: index + 1,
    text: step.replace(OVERLAP, ""),
    overlap: OVERLAP.exec(step)?.[1],
    wrong: index + 1 === wrong_step,
  }));

/** The steps in order. A long run of them that differ from earlier ones only in their numbers is one inner list. */
export function foldedSteps(example: Counterexample): (NumberedStep | NumberedStep[])[] {
  const shapes = new Set<string>();
  const runs: NumberedStep[][] = [[]];
  for (const step of numberedSteps(example)) {
    const shape = step.text.replace(/\d+/g, "N");
    const ahead = (example.wrong_step ?? 0) - step.number;
    const telling = ahead >= 0 && ahead <= KEPT_BEFORE_THE_WRONG_STEP;
    if (shapes.has(shape) && !telling) runs.at(-1)?.push(step);
    else runs.push([step], []);
    shapes.add(shape);
  }
  return runs.flatMap<NumberedStep | NumberedStep[]>((run) => (run.length >= FEWEST_FOLDED ? [run] : run));
}

export const foldTitle = (run: NumberedStep[]): string =>
  `Steps ${run[0]?.number} to ${run.at(-1)?.number} are like earlier ones`;
