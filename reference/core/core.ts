import { Access } from "./access.ts";
import { Artifacts } from "./artifacts.ts";
import { Capacity, MAX_CALLS_IN_FLIGHT } from "./capacity.ts";
import { Controller } from "./controller.ts";
import { Ledger } from "./ledger.ts";
import { Collector } from "./retention/collector.ts";
import { Runner } from "./runner.ts";
import type { Blobs, Records, Storage } from "./storage.ts";
import { Tools } from "./tools.ts";
import { TransferPool } from "./transfer/pool.ts";
import { type AfterPass, Verifier } from "./verifier.ts";

export interface Services {
  records: Records;
  blobs: Blobs;
  access: Access;
  artifacts: Artifacts;
  ledger: Ledger;
  verifier: Verifier;
  runner: Runner;
  controller: Controller;
  transfers: TransferPool;
}

/** The rules, wired to a storage. They keep nothing but calls under way outside it, so they can be made anew. */
export class Core {
  services: Services;
  /** Set under test, to hold passes. */
  afterPass?: AfterPass;
  readonly collector: Collector;
  private readonly capacity: Capacity;
  private readonly transfers: TransferPool;
  private starting?: Promise<void>;

  constructor(
    readonly storage: Storage,
    maxCalls: number = MAX_CALLS_IN_FLIGHT,
  ) {
    this.collector = new Collector(storage);
    this.capacity = new Capacity(maxCalls);
    this.transfers = new TransferPool(maxCalls);
    this.services = this.createServices();
  }

  /** Clears up after processes that died: now, once, and again whenever the storage reports a death. Then collects. */
  start(): Promise<void> {
    this.starting ??= this.recover().then(
      () => {
        this.storage.records.onDeath?.(() => this.recover());
        return this.collector.start();
      },
      (error) => {
        this.starting = undefined;
        throw error;
      },
    );
    return this.starting;
  }

  /** Ends the transfers under way, and closes the storage: at once, if there are none. */
  async close(): Promise<void> {
    this.collector.stop();
    const stopped = this.transfers.stop();
    if (!this.transfers.isIdle) await stopped;
    this.storage.blobs.close?.();
    await this.storage.records.close();
  }

  recreate(): void {
    this.services = this.createServices();
  }

  private async recover(): Promise<void> {
    const { runs, uploads } = await this.storage.records.abandoned();
    await this.services.ledger.interrupt(runs);
    for (const artifactId of uploads) await this.services.artifacts.discard(artifactId);
  }

  private createServices(): Services {
    const { records, blobs } = this.storage;
    const access = new Access(records);
    const ledger = new Ledger(records);
    const verifier = new Verifier(blobs, (artifactId) => this.afterPass?.(artifactId));
    const runner = new Runner(new Tools(records, access, ledger, verifier), ledger);
    const controller = new Controller(access, runner, this.capacity);
    const artifacts = new Artifacts(this.storage);
    return { records, blobs, access, artifacts, ledger, verifier, runner, controller, transfers: this.transfers };
  }
}
