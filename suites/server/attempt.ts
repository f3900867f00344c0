import { UsageError } from "../../reports/usage-error.ts";
import { type Finding, finding } from "../../spec/judges/finding.ts";
import { Inconclusive, Lacking, Late, Violation } from "../engine/check.ts";
import type { Attempt } from "../engine/subject.ts";
import { shortageIn } from "../targets/shortage.ts";
import { CaseContext } from "./case/context.ts";
import { WrongAnswer } from "./case/expect.ts";
import type { Trouble } from "./case/retrying-transport.ts";
import type { RunSettings } from "./case/settings.ts";
import type { ServerCheck } from "./check.ts";
import { diagnose } from "./history/diagnose.ts";
import type { Collapse, Supervisor } from "./supervisor.ts";

/** One try at a case. `round` counts from 1. */
export interface CaseTry {
  check: ServerCheck;
  given: unknown;
  round: number;
  /** The revision of MCP that its calls use. */
  revision?: string;
}

export interface AttemptResult {
  attempt: Attempt;
  /** What it found counts only if it is found again on a quiet machine: the target was late, silent or went down. */
  doubtful: boolean;
  /** The finding that the target crashed or hung, which counts whichever case caused it. */
  collapse?: Finding;
  trouble?: Trouble["kind"];
  spoiled: boolean;
}

async function stopOf(context: CaseContext, work: () => Promise<void>): Promise<Violation | Inconclusive | undefined> {
  try {
    await work();
    return undefined;
  } catch (error) {
    if (error instanceof Violation || error instanceof Inconclusive) return error;
    if (shortageIn(error)) throw shortageIn(error);
    if (context.signal.aborted) return new Inconclusive("the run was stopped");
    // A replica, or the target after a restart, did not come up.
    if (error instanceof UsageError || error === context.lost) {
      return new Violation({
        message: "the target did not start again",
        expected: "its ready line",
        actual: (error as Error).message,
      });
    }
    throw error;
  }
}

function attemptOf(
  context: CaseContext,
  stoppedBy: Finding | undefined,
  stop: Error | undefined,
  collapse?: Collapse,
): Attempt {
  const { steps, leaks } = context;
  const clean = <Value>(value: Value): Value => JSON.parse(leaks.withoutTokens(JSON.stringify(value)));
  const findings = steps.findingsWith(stoppedBy);
  for (const found of findings) Object.assign(found, clean(found));
  return {
    findings,
    stoppedBy,
    inconclusive: stop instanceof Inconclusive ? clean(stop.message) : undefined,
    lacking: stop instanceof Lacking,
    reached: steps.reached,
    trusted: steps.trusted,
    confirmed: steps.confirmed,
    explain: (found) => ({
      ...clean(steps.explain(found)),
      log: collapse?.log && context.settings.leaks.withoutTokens(collapse.log),
    }),
    trace: () => context.trace(),
  };
}

/** Runs one case once: the check, then the ledger against its history, then a look at the target's health. */
export async function attemptCase(
  { check, given, round, revision }: CaseTry,
  on: Supervisor,
  settings: RunSettings,
  signal: AbortSignal,
): Promise<AttemptResult> {
  await on.ready();
  const since = on.collapses;
  const context = new CaseContext(on.target, settings, signal, round, revision);
  const { steps, transport } = context;

  const stops: Error[] = [];
  const findings: Finding[] = [];
  const runPart = async (work: () => Promise<void>): Promise<void> => {
    const stop = await stopOf(context, work);
    if (stop) stops.push(stop);
    if (!(stop instanceof Violation)) return;
    findings.push({ ...stop.breach, requirement: stop.breach.requirement ?? check.covers[0] });
    steps.report(findings.slice(-1), stop instanceof WrongAnswer ? stop.culprit : undefined);
  };
  const abandon = (): void => transport.abandon();
  signal.addEventListener("abort", abandon);
  await runPart(() => (on.lost ? Promise.reject(new Lacking(on.lost)) : check.run(context, given)));
  const [stop] = stops;
  if (stop instanceof Late) abandon();
  await context.tidy();
  const [stoppedBy] = findings;
  if (context.lost) await on.startAfresh("the target did not start again");
  if (context.hasLedger && !transport.trouble && !context.lost && !on.lost && !signal.aborted)
    await runPart(() => context.reconcile());

  signal.removeEventListener("abort", abandon);
  const { tested, situations } = diagnose(context);

  const { trouble } = transport;
  const collapse = signal.aborted ? undefined : await on.examine(since, trouble);
  const cause = `the target ${collapse?.how ?? (trouble?.kind === "unavailable" ? "stayed unavailable" : "dropped the connection each time")}`;
  const unresponsive =
    collapse || trouble ? finding("target.responsive", cause, "an answer", trouble?.what ?? cause) : undefined;
  if (unresponsive) steps.report([unresponsive]);
  // A target that is gone answers nothing, which breaks no requirement but that one.
  const gone = (collapse && collapse.how !== "hung") || (on.collapses !== since && !collapse) || (trouble && on.lost);
  const silenced = gone && (stop instanceof Late || trouble) ? findings : [];
  steps.retract(silenced);

  const attempt = attemptOf(
    context,
    silenced.length > 0 ? unresponsive : (stoppedBy ?? unresponsive),
    unresponsive ? undefined : (stop ?? stops.find((it) => it instanceof Inconclusive)),
    collapse,
  );
  return {
    attempt: { ...attempt, tested: [...tested], situations: [...situations] },
    doubtful: unresponsive !== undefined || stop instanceof Late || on.collapses !== since,
    collapse: collapse && unresponsive,
    trouble: trouble?.kind,
    spoiled: context.spoiled,
  };
}
