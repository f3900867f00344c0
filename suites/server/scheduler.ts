import pLimit, { type LimitFunction } from "p-limit";
import { Gate } from "../engine/gate.ts";
import { now } from "../targets/clock.ts";
import type { Supervisor } from "./supervisor.ts";

/** `own` is a process that no other case uses meanwhile. `alone` is that on an otherwise idle machine. */
export type Queue = "shared" | "waiting" | "own" | "alone";

/** With no `--jobs`, a quick target gets more cases at once, which lets it share its syncs among more of them. */
const JOBS = { least: 16, most: 64 };
const QUICK_CASE_MS = 400;
const WAITING_FOR_EACH_JOB = 12;
const MOST_COPIES = 2;

/** Decides when a case runs, and on which process. */
export class Scheduler {
  private readonly gate = new Gate();
  private readonly limits: Record<Exclude<Queue, "alone">, LimitFunction>;
  private readonly copies = new Set<Supervisor>();
  private readonly idleCopies: Supervisor[] = [];

  constructor(
    readonly main: Supervisor,
    private readonly fixedJobs: number | undefined,
    private readonly startCopy?: () => Promise<Supervisor>,
  ) {
    const jobs = fixedJobs ?? JOBS.least;
    const shared = pLimit(jobs);
    this.limits = { shared, waiting: pLimit(jobs * WAITING_FOR_EACH_JOB), own: pLimit(Math.min(jobs, MOST_COPIES)) };
  }

  /**
   * `yields` is how many times the case first lets the shared queue's queue go by. That way all checks get their first
   * cases before any gets its last, and a plain fault shows early.
   */
  run<Value>(queue: Queue, yields: number, work: (on: Supervisor) => Promise<Value>): Promise<Value> {
    if (queue === "alone" || (queue === "own" && !this.startCopy)) return this.gate.alone(() => work(this.main));
    return this.gate.shared(async () => {
      for (let count = 0; count < yields; count++) await this.limits.shared(() => {});
      return this.limits[queue](() => {
        if (queue === "own") return this.onCopy(work);
        return queue === "shared" && this.fixedJobs === undefined ? this.pacing(work) : work(this.main);
      });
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

  private async pacing<Value>(work: (on: Supervisor) => Promise<Value>): Promise<Value> {
    const { shared } = this.limits;
    const startedAt = now();
    const value = await work(this.main);
    const jobs = shared.concurrency + (now() - startedAt < QUICK_CASE_MS ? 1 : -1);
    shared.concurrency = Math.min(Math.max(jobs, JOBS.least), JOBS.most);
    return value;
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
