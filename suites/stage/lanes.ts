import pLimit, { type LimitFunction } from "p-limit";
import { Gate } from "./gate.ts";
import type { Supervisor } from "./supervisor.ts";

/** `own` is a process that no other case uses meanwhile. `alone` is that on an otherwise idle machine. */
export type Lane = "shared" | "waiting" | "own" | "alone";

const WAITING_FOR_EACH_JOB = 12;
const MOST_COPIES = 2;

/** Decides when a case runs, and on which process. */
export class Lanes {
  private readonly gate = new Gate();
  private readonly limits: Record<Exclude<Lane, "alone">, LimitFunction>;
  private readonly copies = new Set<Supervisor>();
  private readonly idleCopies: Supervisor[] = [];

  constructor(
    readonly main: Supervisor,
    jobs: number,
    private readonly startCopy?: () => Promise<Supervisor>,
  ) {
    const shared = pLimit(jobs);
    this.limits = { shared, waiting: pLimit(jobs * WAITING_FOR_EACH_JOB), own: pLimit(Math.min(jobs, MOST_COPIES)) };
  }

  /**
   * `yields` is how many times the case first lets the shared lane's queue go by. That way all checks get their first
   * cases before any gets its last, and a plain fault shows early.
   */
  run<Value>(lane: Lane, yields: number, work: (on: Supervisor) => Promise<Value>): Promise<Value> {
    if (lane === "alone" || (lane === "own" && !this.startCopy)) return this.gate.alone(() => work(this.main));
    return this.gate.shared(async () => {
      for (let count = 0; count < yields; count++) await this.limits.shared(() => {});
      return this.limits[lane](() => (lane === "own" ? this.onCopy(work) : work(this.main)));
    });
  }

  /** Rids a target of the state that a case has spoiled. A copy is simply not used again. */
  async discardState(on: Supervisor): Promise<void> {
    if (on === this.main) await on.startAfresh("the target did not start again on an empty state directory");
    else on.lost = "its state is spoiled";
  }

  async close(): Promise<void> {
    await Promise.all([this.main, ...this.copies].map(({ target }) => target.close()));
  }

  private async onCopy<Value>(work: (on: Supervisor) => Promise<Value>): Promise<Value> {
    const copy = this.idleCopies.pop() ?? (await this.startCopy?.()) ?? this.main;
    this.copies.add(copy);
    try {
      return await work(copy);
    } finally {
      if (!copy.lost) this.idleCopies.push(copy);
    }
  }
}
