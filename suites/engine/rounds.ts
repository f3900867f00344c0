import type { Attempt } from "./subject.ts";

/** One try at a case. */
export interface Round {
  attempt: Attempt;
  /** For a try that was late or met silence: what stands of it until a try on a quiet machine bears it out. */
  unconfirmed?: Pick<Attempt, "findings" | "tentative">;
  /** The harness itself did not get to run for a while. */
  stalled: boolean;
}

export interface RoundLimits {
  most: number;
  /** From this round on, a case that missed its situation is tried alone. */
  aloneFrom: number;
}

/**
 * Tries a case until it has proved something. What is a matter of time counts only when a second try, with no other
 * case running, shows it again. `tryOnce` gets the try that raised the doubt, and gives nothing once the run is stopped.
 */
export async function inRounds(
  { most, aloneFrom }: RoundLimits,
  tryOnce: (round: number, alone: boolean, doubted?: Attempt) => Promise<Round | undefined>,
): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  let doubted: Attempt | undefined;
  for (let round = 1; round <= most; round++) {
    const result = await tryOnce(round, doubted !== undefined || round >= aloneFrom, doubted);
    if (!result) break;
    const { attempt, unconfirmed, stalled } = result;
    if (unconfirmed && (stalled || !doubted)) {
      doubted = attempt;
      const inconclusive = "the machine was too busy whenever it was tried";
      attempts.push({ ...attempt, ...unconfirmed, stoppedBy: undefined, costly: false, inconclusive });
      continue;
    }
    attempts.push(attempt);
    if (!attempt.inconclusive || attempt.lacking) break;
  }
  return attempts;
}
