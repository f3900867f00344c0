import pLimit, { type LimitFunction } from "p-limit";
import type { Finding } from "../../spec/judges/finding.ts";
import { now, StallWatch } from "../targets/clock.ts";
import { type Check, Inconclusive, Lacking, Late, Overdue, Violation } from "./check.ts";
import { Gate } from "./gate.ts";
import { inRounds, type Round } from "./rounds.ts";
import type { StepLog } from "./step-log.ts";
import type { Attempt } from "./subject.ts";

const ROUNDS = { most: 3, aloneFrom: 2 };

/** What one case acts on. */
export interface ExecutedContext {
  readonly steps: StepLog;
  /** The end of what the subject printed, where that explains a failure. */
  readonly log?: string;
  close(): void | Promise<void>;
}

/** `alone` tells that no other case is running. The signal ends a case that is no longer wanted. */
export type ContextFactory<Context> = (alone: boolean, signal: AbortSignal) => Context | Promise<Context>;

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

  execute(check: Check<Context>, given: unknown, signal: AbortSignal): Promise<Attempt[]> {
    return inRounds(ROUNDS, (_round, alone, doubted) =>
      alone
        ? this.gate.alone(() => this.attemptAlone(check, given, signal, doubted?.stoppedBy))
        : this.gate.shared(() => this.room(() => this.attempt(check, given, false, signal))),
    );
  }

  close(): void {
    this.stalls.stop();
  }

  private async attemptAlone(
    check: Check<Context>,
    given: unknown,
    signal: AbortSignal,
    suspected?: Finding,
  ): Promise<Round | undefined> {
    const known = suspected && this.confirmed.get(suspected.requirement);
    if (known) return { attempt: { ...known, findings: [] }, stalled: false };
    const result = await this.attempt(check, given, true, signal);
    if (suspected && result?.attempt.costly && !result.stalled)
      this.confirmed.set(result.attempt.stoppedBy?.requirement, result.attempt);
    return result;
  }

  private async attempt(
    check: Check<Context>,
    given: unknown,
    alone: boolean,
    signal: AbortSignal,
  ): Promise<Round | undefined> {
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
    const attempt: Attempt = {
      findings: steps.findingsWith(stoppedBy),
      stoppedBy,
      inconclusive: stop instanceof Inconclusive ? stop.message : undefined,
      lacking: stop instanceof Lacking,

      costly: stop instanceof Overdue,

      reached: steps.reached,
      explain: (found) => ({ ...steps.explain(found), log: log || undefined }),
      trace: async () => ({ deliveries: [], ledgers: [] }),
    };
    const unconfirmed =
      stop instanceof Late ? { findings: attempt.findings.filter((it) => it !== stoppedBy) } : undefined;
    return { attempt, unconfirmed, stalled: this.stalls.stalledSince(startedAt) };
  }
}
