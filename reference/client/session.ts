import { HUNG_MS } from "../../spec/limits.ts";
import { ClientError } from "./errors.ts";

const FIRST_BACKOFF_MS = 20;
const MAX_BACKOFF_MS = 400;
const DEFAULT_PATIENCE_MS = 4_000;

export interface SessionOptions {
  /** How long to keep trying while nothing succeeds. 4,000 by default. */
  patienceMs?: number;
  signal?: AbortSignal;
}

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Calls that are retried, and stopped, together. One is given up only when the others get nowhere either. */
export class Session {
  private progressAt = 0;
  private answerAt = performance.now();
  private readonly stopped = new AbortController();
  // A signal for each call: adding a listener to a shared one takes longer the more it has.
  private readonly calls = new Set<AbortController>();
  private readonly watchdog = setInterval(() => this.dropHungCalls(), 1_000);
  private readonly onAbort = (): void => this.stop(this.options.signal?.reason);

  constructor(private readonly options: SessionOptions) {
    options.signal?.addEventListener("abort", this.onAbort);
    if (options.signal?.aborted) this.onAbort();
  }

  async retry<Value>(attempt: () => Promise<Value>): Promise<Value> {
    const { patienceMs = DEFAULT_PATIENCE_MS } = this.options;
    let failingSince: number | undefined;
    for (let backoff = FIRST_BACKOFF_MS; ; backoff = Math.min(backoff * 2, MAX_BACKOFF_MS)) {
      try {
        const value = await attempt();
        this.progressAt = performance.now();
        return value;
      } catch (error) {
        this.stopped.signal.throwIfAborted();
        failingSince ??= performance.now();
        const stuckMs = performance.now() - Math.max(failingSince, this.progressAt);
        if (!(error instanceof ClientError && error.transient) || stuckMs >= patienceMs) throw error;
        await pause(backoff * (0.5 + Math.random() / 2));
      }
    }
  }

  /** Makes one call, with a signal that aborts if the session stops or the server hangs. */
  async watch<Value>(call: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    this.stopped.signal.throwIfAborted();
    if (this.calls.size === 0) this.answerAt = performance.now();
    const controller = new AbortController();
    this.calls.add(controller);
    try {
      const value = await call(controller.signal);
      this.stopped.signal.throwIfAborted();
      return value;
    } finally {
      this.calls.delete(controller);
      this.answerAt = performance.now();
    }
  }

  /** A call that is still under way has brought bytes. */
  heard(): void {
    this.answerAt = performance.now();
  }

  /** Every call under way, and every later one, rejects with the first reason given. */
  stop(reason?: unknown): void {
    clearInterval(this.watchdog);
    this.options.signal?.removeEventListener("abort", this.onAbort);
    this.stopped.abort(reason);
    for (const call of this.calls) call.abort(reason);
  }

  /** A call may wait long in a queue that moves, so only silence on all of them counts. */
  private dropHungCalls(): void {
    if (performance.now() - this.answerAt < HUNG_MS) return;
    for (const call of this.calls) call.abort(new Error(`silent for ${HUNG_MS / 1000} s`));
  }
}
