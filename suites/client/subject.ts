import { availableParallelism } from "node:os";
import { basename } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { cut, type Finding } from "../../spec/judges/finding.ts";
import type { Profile } from "../../spec/requirements.ts";
import type { Observations } from "../../spec/schemas/report.ts";
import { Inconclusive, Late, Violation } from "../engine/check.ts";
import { Gate } from "../engine/gate.ts";
import type { Attempt, Pace, Subject } from "../engine/subject.ts";
import { now, StallWatch } from "../targets/clock.ts";
import type { ClientCheck } from "./check.ts";
import { FIRST_DOWNLOAD } from "./checks/finishes.ts";
import { ClientContext, Overdue, type RunSettings } from "./context.ts";

/** Most cases mostly wait. */
const CASES_FOR_EACH_JOB = 14;
const MOST_ROUNDS = 3;

export interface ClientOptions {
  jobs?: number;
  timeScale: number;
  /** What the reports call it, if not its command. */
  described?: { name: string; version: string };
}

interface AttemptResult extends Attempt {
  late: boolean;
  stalled: boolean;
}

/** A client's command, as the engine's subject. */
export class ClientSubject implements Subject<ClientCheck> {
  readonly profiles: Profile[] = ["client"];
  private readonly settings: RunSettings;
  private readonly gate = new Gate();
  private readonly room: LimitFunction;
  private readonly stalls = new StallWatch();
  /** Lateness that a lone try has borne out, which is not waited for a second time. */
  private readonly confirmed = new Map<Finding["requirement"] | undefined, Attempt>();
  /** The failure of a plain download, which every other case would only repeat. */
  private blocked?: Attempt;

  private constructor(
    readonly checks: ClientCheck[],
    command: string[],
    private readonly options: ClientOptions,
  ) {
    const { jobs = availableParallelism(), timeScale } = options;
    this.settings = { command, timeScale, starting: pLimit(jobs) };
    this.room = pLimit(options.jobs === 1 ? 1 : Math.min(jobs, 4) * CASES_FOR_EACH_JOB);
  }

  /** Rejects with a UsageError if the command cannot be started. */
  static async open(checks: ClientCheck[], command: string[], options: ClientOptions): Promise<ClientSubject> {
    const subject = new ClientSubject(checks, command, options);
    const first = (await subject.execute(FIRST_DOWNLOAD, null, new AbortController().signal)).at(-1);
    if (first?.stoppedBy) subject.blocked = { ...first, costly: true, firstContact: true };
    return subject;
  }

  inapplicable(): undefined {
    return undefined;
  }

  pace(): Pace {
    return { atOnce: this.room.concurrency };
  }

  /** What is a matter of time counts only when a second try, with no other case running, shows it again. */
  async execute(check: ClientCheck, given: unknown, signal: AbortSignal): Promise<Attempt[]> {
    if (this.blocked) return [this.blocked];
    const attempts: Attempt[] = [];
    let suspected: Finding | undefined;
    for (let round = 1; round <= MOST_ROUNDS; round++) {
      const result = await (round === 1
        ? this.gate.shared(() => this.room(() => this.attemptCase(check, given, false, signal)))
        : this.gate.alone(() => this.attemptAlone(check, given, signal, suspected)));
      if (!result) break;
      if (result.late && (!suspected || result.stalled)) {
        suspected = result.stoppedBy;
        const findings = result.findings.filter((it) => it !== suspected);
        const inconclusive = "the machine was too busy to tell whether the client is late";
        attempts.push({ ...result, findings, stoppedBy: undefined, costly: false, inconclusive });
        continue;
      }
      attempts.push(result);
      if (!result.inconclusive || (round > 1 && !suspected)) break;
    }
    return attempts;
  }

  observations(): Pick<Observations, "target" | "uncredited" | "resources"> {
    const name = cut(this.settings.command.map((word) => basename(word)).join(" "), 80);
    const target = { name, version: "", ...this.options.described, transport: "http", capabilities: [] };
    return { target, uncredited: {}, resources: {} };
  }

  async close(): Promise<void> {
    this.stalls.stop();
  }

  private async attemptAlone(
    check: ClientCheck,
    given: unknown,
    signal: AbortSignal,
    suspected?: Finding,
  ): Promise<AttemptResult | undefined> {
    const known = suspected && this.confirmed.get(suspected.requirement);
    if (known) return { ...known, findings: [], late: false, stalled: false };
    const result = await this.attemptCase(check, given, true, signal);
    if (suspected && result?.costly && !result.stalled) this.confirmed.set(result.stoppedBy?.requirement, result);
    return result;
  }

  private async attemptCase(
    check: ClientCheck,
    given: unknown,
    alone: boolean,
    signal: AbortSignal,
  ): Promise<AttemptResult | undefined> {
    if (signal.aborted) return undefined;
    const startedAt = now();
    const context = new ClientContext(this.settings, alone, signal);
    let stop: Violation | Inconclusive | undefined;
    try {
      await check.run(context, given);
    } catch (error) {
      if (signal.aborted) return undefined;
      if (!(error instanceof Violation || error instanceof Inconclusive)) throw error;
      stop = error;
    } finally {
      context.close();
    }

    const { steps, log } = context;
    const breach = stop instanceof Violation ? stop.breach : undefined;
    const stoppedBy = breach && { ...breach, requirement: breach.requirement ?? check.covers[0] };
    if (stoppedBy) steps.report([stoppedBy]);
    return {
      findings: steps.findings.map((it) => (it.requirement === stoppedBy?.requirement ? stoppedBy : it)),
      stoppedBy,
      inconclusive: stop instanceof Inconclusive ? stop.message : undefined,
      late: stop instanceof Late,
      costly: stop instanceof Overdue,
      stalled: this.stalls.stalledSince(startedAt),
      reached: steps.reached,
      explain: (found) => ({ ...steps.explain(found), log: log || undefined }),
      trace: async () => ({ deliveries: [], ledgers: [] }),
    };
  }
}
