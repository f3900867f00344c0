import type { RequirementId } from "../../spec/requirements.ts";
import { type Breach, Inconclusive, Late, Violation } from "../engine/check.ts";
import type { ClientContext } from "./context.ts";
import { needlessRead, owedPieces } from "./repeats.ts";
import { firstFault, isExact, type Run, showEnd } from "./run.ts";
import { showCall } from "./steps.ts";

/** A client that gives up later than this may have run into a time limit of its own, on a busy machine. */
const AT_ONCE_MS = 1_000;

export function expectFinished(run: Run, message: string, requirement?: RequirementId): void {
  if (run.code === 0 && isExact(run)) return;
  const breach = { requirement, message, expected: "exit 0 with the artifact", actual: showEnd(run) };
  throw run.code === 1 && run.endedAt - run.startedAt > AT_ONCE_MS ? new Late(breach) : new Violation(breach);
}

/** It may fail, but may not pass anything else off as the artifact. */
export function expectNoWrongOutput(run: Run, message: string): void {
  if (run.code !== 0 || isExact(run)) return;
  throw new Violation({ message, expected: "the artifact, or exit 1", actual: showEnd(run) });
}

/** The run, and if it did not finish, one more against a lawful server, which must. */
export async function withRerun(
  context: ClientContext,
  run: Run,
  message: string,
  blame?: RequirementId,
): Promise<Run[]> {
  if (run.code === 0) return [run];
  const rerun = await context.run();
  expectFinished(rerun, message, blame);
  return [run, rerun];
}

export function repeatIn(context: ClientContext, runs: Run[]): Breach | undefined {
  const call = needlessRead(runs, context.graceMs);
  return (
    call && {
      requirement: "client.keeps-pieces",
      message: "it asked again for a good piece that it had been sent over a second before",
      expected: "reads only of what it lacks",
      actual: showCall(call),
    }
  );
}

export function expectNoRepeat(context: ClientContext, runs: Run[]): void {
  const breach = repeatIn(context, runs);
  if (breach) throw new Late(breach);
}

export function requireFault(run: Run): void {
  if (!firstFault(run.calls)) throw new Inconclusive(`the client never met the scripted fault: ${showEnd(run)}`);
}

export function requireKeptPieces(context: ClientContext, run: Run): void {
  if (owedPieces(run, context.graceMs, true).length > 0 && (run.killed || firstFault(run.calls))) return;
  throw new Inconclusive(`the client could not be stopped with some pieces in hand: ${showEnd(run)}`);
}
