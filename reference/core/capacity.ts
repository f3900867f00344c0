import { Refusal } from "./refusal.ts";
import type { Caller } from "./storage.ts";

export const MAX_CALLS_IN_FLIGHT = 4_096;

/**
 * Counts the calls under way. One caller may use all the capacity, but at the limit only those who hold their share
 * or more are refused. Workspaces have equal shares, and so have the principals within one.
 */
export class Capacity {
  private total = 0;
  private readonly workspaces = new Map<string, Map<string, number>>();

  constructor(private readonly limit: number = MAX_CALLS_IN_FLIGHT) {}

  async use<Value>(caller: Caller, call: () => Promise<Value>): Promise<Value> {
    if (this.total >= this.limit && this.holdsItsShare(caller)) {
      throw new Refusal("unavailable", "Too many calls. Try again.");
    }
    this.count(caller, 1);
    try {
      return await call();
    } finally {
      this.count(caller, -1);
    }
  }

  private holdsItsShare({ workspace, principal }: Caller): boolean {
    const principals = this.workspaces.get(workspace);
    if (!principals) return false;
    return (principals.get(principal) ?? 0) >= this.limit / this.workspaces.size / principals.size;
  }

  private count({ workspace, principal }: Caller, change: 1 | -1): void {
    const principals = this.workspaces.get(workspace) ?? new Map<string, number>();
    const calls = (principals.get(principal) ?? 0) + change;
    if (calls > 0) principals.set(principal, calls);
    else principals.delete(principal);
    if (principals.size > 0) this.workspaces.set(workspace, principals);
    else this.workspaces.delete(workspace);
    this.total += change;
  }
}
