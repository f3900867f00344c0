import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { type Finding, keyOf } from "../../spec/judges/finding.ts";
import { casesOf, shrink } from "./cases.ts";
import type { Check } from "./check.ts";
import type { Attempt, Subject } from "./subject.ts";

const SEARCH_TIME_MS = 1_000;
const SHRINK_TIME_MS = 5_000;
/** A program is long, and each try at it may restart the target. */
const PROGRAM_SHRINK_TIME_MS = 25_000;
/** Retaining, opening and one more call: no search could do much better. */
const FEW_STEPS = 4;

/** A case that broke a requirement. */
export interface FailedCase {
  check: Check;
  /** Its place among the check's cases; none for one that was replayed. */
  index?: number;
  given: unknown;
  finding: Finding;
  attempt: Attempt;
  shrinks: number;
}

const stepsOf = ({ attempt, finding }: FailedCase): number => attempt.explain(finding).steps.length;

/** A sure one is better than one that another case may have caused, and then the shorter one. */
export function isBetter(found: FailedCase, known: FailedCase): boolean {
  if (found.attempt.tentative || known.attempt.tentative) return !found.attempt.tentative;
  const knownSteps = stepsOf(known);
  return knownSteps > FEW_STEPS && stepsOf(found) < knownSteps;
}

function timeLimit(ms: number): AbortSignal {
  const signal = AbortSignal.timeout(Math.ceil(ms));
  setMaxListeners(0, signal);
  return signal;
}

/** Makes `failed` as small as it can, in place. */
export async function minimise(
  subject: Subject,
  failed: FailedCase,
  { seed, effort, timeScale }: { seed: number; effort: number; timeScale: number },
): Promise<void> {
  const { requirement } = failed.finding;
  const scale = Math.max(timeScale, 1);
  const tryCase = async (
    at: Pick<FailedCase, "check" | "index" | "given">,
    signal: AbortSignal,
  ): Promise<FailedCase | undefined> => {
    for (const attempt of signal.aborted ? [] : await subject.execute(at.check, at.given, signal)) {
      // Another kind of violation may be another bug, whose replay would still fail once this one is mended.
      const finding = attempt.findings.find((it) => keyOf(it) === keyOf(failed.finding));
      if (finding) return { ...at, attempt, finding, shrinks: 0 };
    }
    return undefined;
  };
  if (failed.attempt.costly || failed.attempt.tentative) return;

  // The first case to fail is often a long example, which cannot be shrunk. A plainer check may show the same fault.
  if (stepsOf(failed) > FEW_STEPS) {
    const searching = timeLimit(SEARCH_TIME_MS * scale);
    const related = subject.checks.filter(
      (check) =>
        !check.exploratory &&
        (check === failed.check || (check.covers.includes(requirement) && !subject.inapplicable(check))),
    );
    const search = (check: Check): Promise<unknown> =>
      pLimit(subject.pace(check).atOnce ?? 1).map(casesOf(check, seed, Math.min(effort, 1)), async (given, index) => {
        const found = stepsOf(failed) > FEW_STEPS && (await tryCase({ check, index, given }, searching));
        if (found && isBetter(found, failed)) Object.assign(failed, found);
      });
    await Promise.all(related.map(search));
  }

  const { check, index = 0 } = failed;
  const timeLimitMs = (check.exploratory ? PROGRAM_SHRINK_TIME_MS : SHRINK_TIME_MS) * scale;
  const shrinking = timeLimit(timeLimitMs);
  const shrinks = await shrink(check, { seed, index, given: failed.given, timeLimitMs }, async (given) => {
    const found = await tryCase({ check, index, given }, shrinking);
    if (found && (check.exploratory || stepsOf(found) <= stepsOf(failed))) Object.assign(failed, found);
    return found !== undefined;
  });
  failed.shrinks = shrinks;
}
