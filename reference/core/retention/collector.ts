import pLimit from "p-limit";
import { leaseTime } from "../lease-clock.ts";
import { logError } from "../log.ts";
import type { Storage } from "../storage.ts";
import type { Kept, Overdue } from "./records.ts";

const SWEEP_MS = 1_000;
/** Another process's clock may hold a lease live a little longer than ours does. */
const CLOCK_MARGIN_MS = 500;
const AT_ONCE = 32;

/**
 * Ends artifacts, and removes their bytes. The record goes first, so nothing is ever readable without its bytes. Each
 * artifact has bytes of its own under an id that is never used again, so no retain and no equal upload can be touched,
 * and any number of processes may collect at once.
 */
export class Collector {
  private timer?: NodeJS.Timeout;
  private isStopped = false;
  private isFailing = false;

  constructor(readonly storage: Storage) {}

  /** Sweeps now, and each second from then on. An idle sweep is two look-ups in indexes. */
  async start(): Promise<void> {
    try {
      await this.sweep();
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing && !this.isStopped) logError(error);
      this.isFailing = true;
    }
    if (!this.isStopped) this.timer = setTimeout(() => this.start(), SWEEP_MS).unref();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  /**
   * Resolves once the bytes are gone, to the record if this call took it, and to nothing if the workspace never had
   * that artifact. If they cannot be removed it rejects, and sweeps try again.
   */
  async delete(workspace: string, artifactId: string): Promise<Kept | "ended before" | undefined> {
    const { retention } = this.storage.records;
    const record = await retention.end(workspace, artifactId, Number.MAX_SAFE_INTEGER);
    if (!record && !(await retention.hasEnded(workspace, artifactId))) return undefined;
    await this.erase(artifactId);
    return record ?? "ended before";
  }

  async sweep(): Promise<void> {
    const { retention } = this.storage.records;
    const failures: unknown[] = [];
    // One that fails holds up no other.
    const each = <Item>(items: Item[], work: (item: Item) => Promise<void>): Promise<unknown> =>
      pLimit(AT_ONCE).map(items, (item) => work(item).catch((error) => failures.push(error)));
    await each(await retention.overdue(Date.now()), (overdue) => this.expire(overdue));
    await each(await retention.unerased(), (artifactId) => this.erase(artifactId));
    if (failures.length > 0) throw failures[0];
  }

  /** The store looks at the leases again as it ends the artifact, since an open may have been decided meanwhile. */
  async expire({ workspace, artifact_id, leased_until_ms }: Overdue): Promise<void> {
    // Reading the lease clock keeps it from catching up with the wall clock, so that is done only for a lease.
    const now = leased_until_ms === 0 ? 0 : leaseTime() - CLOCK_MARGIN_MS;
    if (leased_until_ms <= now) await this.storage.records.retention.end(workspace, artifact_id, now);
  }

  async erase(artifactId: string): Promise<void> {
    await this.storage.blobs.remove(artifactId);
    await this.storage.records.retention.markErased(artifactId);
  }
}
