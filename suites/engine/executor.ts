import pLimit, { type LimitFunction } from "p-limit";
import type { Finding } from "../../spec/judges/finding.ts";
import { now, StallWatch } from "../targets/clock.ts";
import { type Check, Inconclusive, Lacking, Late, Overdue, Violation } from "./check.ts";
import { Gate } from "./gate.ts";
import type { StepLog } from "./step-log.ts";
import type { Attempt } from "./subject.ts";

const MOST_ROUNDS = 3;

/** What one case acts on. */
export interface ExecutedContext {
  readonly steps: StepLog;
  /** The end of what the subject printed, where that explains a failure. */
  readonly log?: string;
  close(): void | Promise<void>;
}

/** `alone` tells that no other case is running. The signal ends a case that is no longer wanted. */
export type ContextFactory<Context> = (alone: boolean, signal: AbortSignal) => Context | Promise<Context>;

interface AttemptResult extends Attempt {
  late: boolean;
  stalled: boolean;
}

/** Runs cases side by side, each in a context of its own, and tells a subject's lateness from a busy machine's. */
export class Executor<Context extends ExecutedContext> {
  private readonly gate = new Gate();
  private readonly room: LimitFunction;
  private readonly stalls = new StallWatch();
  /** Lateness that a lone try has borne out, which is not waited for a second time. */
  private readonly confirmed = new Map<Finding["requirement"] | undefined, Attempt>();

  constructor(
    readonly atOnce: number,
    private readonly newContext: ContextFactory<Context>,
  ) {
    this.room = pLimit(atOnce);
  }

  /** What is a matter of time counts only when a second try, with no other case running, shows it again. */
  async execute(check: Check<Context>, given: unknown, signal: AbortSignal): Promise<Attempt[]> {
    const attempts: Attempt[] = [];
    let suspected: Finding | undefined;
    for (let round = 1; round <= MOST_ROUNDS; round++) {
      const result = await (round === 1
        ? this.gate.shared(() => this.room(() => this.attempt(check, given, false, signal)))
        : this.gate.alone(() => this.attemptAlone(check, given, signal, suspected)));
      if (!result) break;
      if (result.late && (!suspected || result.stalled)) {
        suspected = result.stoppedBy;
        const findings = result.findings.filter((it) => it !== suspected);
        const inconclusive = "the machine was too busy to tell whether it is late";
        attempts.push({ ...result, findings, stoppedBy: undefined, costly: false, inconclusive });
        continue;
      }
      attempts.push(result);
      if (!result.inconclusive || result.lacking || (round > 1 && !suspected)) break;
    }
    return attempts;
  }

  close(): void {
    this.stalls.stop();
  }

  private async attemptAlone(
    check: Check<Context>,
    given: unknown,
    signal: AbortSignal,
    suspected?: Finding,
  ): Promise<AttemptResult | undefined> {
    const known = suspected && this.confirmed.get(suspected.requirement);
    if (known) return { ...known, findings: [], late: false, stalled: false };
    const result = await this.attempt(check, given, true, signal);
    if (suspected && result?.costly && !result.stalled) this.confirmed.set(result.stoppedBy?.requirement, result);
    return result;
  }

  private async attempt(
    check: Check<Context>,
    given: unknown,
    alone: boolean,
    signal: AbortSignal,
  ): Promise<AttemptResult | undefined> {
    if (signal.aborted) return undefined;
    const startedAt = now();
    const context = await this.newContext(alone, signal);
    let stop: Violation | Inconclusive | undefined;
    try {
      await check.run(context, given);
    } catch (error) {
      if (signal.aborted) return undefined;
      if (!(error instanceof Violation || error instanceof Inconclusive)) throw error;
      stop = error;
    } finally {
      await context.close();
    }
    const { steps, log } = context;
    const breach = stop instanceof Violation ? stop.breach : undefined;
    const stoppedBy = breach && { ...breach, requirement: breach.requirement ?? check.covers[0] };
    if (stoppedBy) steps.report([stoppedBy]);
    return {
      findings: steps.findingsWith(stoppedBy),
      stoppedBy,
      inconclusive: stop instanceof Inconclusive ? stop.message : undefined,
      lacking: stop instanceof Lacking,
      late: stop instanceof Late,
      costly: stop instanceof Overdue,
      stalled: this.stalls.stalledSince(startedAt),
      reached: steps.reached,
      explain: (found) => ({ ...steps.explain(found), log: log || undefined }),
      trace: async () => ({ deliveries: [], ledgers: [] }),
    };
  }
}
