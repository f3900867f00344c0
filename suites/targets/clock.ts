import { setTimeout as delay } from "node:timers/promises";

/** Milliseconds since 1970, on a clock that never steps. */
export const now = (): number => performance.timeOrigin + performance.now();

export async function sleepUntil(time: number, signal?: AbortSignal): Promise<void> {
  // A timer can fire a little early.
  while (now() < time) await delay(time - now(), undefined, { signal });
}

/** Asks until the answer is truthy. Its last try begins after the limit, so a falsy result shows that the limit passed. */
export async function poll<Value>(
  ask: () => Value | Promise<Value>,
  limitMs: number,
  signal?: AbortSignal,
): Promise<Value> {
  const deadline = now() + limitMs;
  for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, 50)) {
    const last = now() > deadline;
    const value = await ask();
    if (value || last) return value;
    await delay(pauseMs, undefined, { signal });
  }
}

const TICK_MS = 100;
const STALL_MS = 1_000;

/** Notices when this process did not get to run, as on a suspended or overloaded machine. */
export class StallWatch {
  private lastTick = now();
  private lastStall = 0;
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref();

  stalledSince(time: number): boolean {
    this.tick();
    return this.lastStall > time;
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private tick(): void {
    if (now() - this.lastTick > STALL_MS) this.lastStall = now();
    this.lastTick = now();
  }
}
