import { LEAST_TRANSFERS_AT_ONCE } from "../../../spec/limits.ts";
import { Capacity } from "../capacity.ts";
import { Refusal } from "../refusal.ts";
import type { Caller } from "../storage.ts";

export const MAX_TRANSFERS = 64;
/** A transfer holds a file as well as a socket, so where descriptors allow fewer calls they allow fewer transfers. */
const CALLS_PER_TRANSFER = 16;

/** The transfers under way in a process: how many there may be, whose turn it is, and their end at a shutdown. */
export class TransferPool {
  private readonly capacity: Capacity;
  private readonly underWay = new Map<Promise<unknown>, () => void>();
  private readonly waiting: (() => void)[] = [];
  private isStopped = false;

  constructor(maxCalls: number) {
    const affordable = Math.max(Math.floor(maxCalls / CALLS_PER_TRANSFER), LEAST_TRANSFERS_AT_ONCE);
    this.capacity = new Capacity(Math.min(affordable, MAX_TRANSFERS));
  }

  get isIdle(): boolean {
    return this.underWay.size === 0;
  }

  async use<Value>(caller: Caller, transfer: () => Promise<Value>, cut: () => void): Promise<Value> {
    if (this.isStopped) throw new Refusal("unavailable", "The server is stopping.");
    const done = this.capacity.use(caller, transfer);
    this.underWay.set(done, cut);
    return done.finally(() => this.underWay.delete(done));
  }

  /** One transfer goes on in each turn of the event loop, so many of them delay another call no more than one does. */
  turn(): Promise<void> {
    return new Promise((resolve) => {
      if (this.waiting.push(resolve) === 1) setImmediate(() => this.giveTurn());
    });
  }

  /** Cuts all transfers off, and resolves once their runs have ended. */
  async stop(): Promise<void> {
    this.isStopped = true;
    for (const cut of this.underWay.values()) cut();
    await Promise.allSettled(this.underWay.keys());
  }

  private giveTurn(): void {
    this.waiting.shift()?.();
    if (this.waiting.length > 0) setImmediate(() => this.giveTurn());
  }
}
