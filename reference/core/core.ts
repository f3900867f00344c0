import { Access } from "./access.ts";
import { Artifacts } from "./artifacts.ts";
import { Capacity } from "./capacity.ts";
import { Controller } from "./controller.ts";
import { Ledger } from "./ledger.ts";
import { Runner } from "./runner.ts";
import type { Records, Storage } from "./storage.ts";
import { Tools } from "./tools.ts";
import { type AfterPass, Verifier } from "./verifier.ts";

export interface Services {
  records: Records;
  access: Access;
  artifacts: Artifacts;
  ledger: Ledger;
  verifier: Verifier;
  runner: Runner;
  controller: Controller;
}

/** The rules, wired to a storage. They keep nothing but calls under way outside it, so they can be made anew. */
export class Core {
  services: Services;
  /** Set under test, to hold passes. */
  afterPass?: AfterPass;
  private readonly capacity: Capacity;
  private starting?: Promise<void>;

  constructor(
    readonly storage: Storage,
    maxCalls?: number,
  ) {
    this.capacity = new Capacity(maxCalls);
    this.services = this.createServices();
  }

  /** Clears up after processes that died: now, once, and again whenever the storage reports a death. */
  start(): Promise<void> {
    this.starting ??= this.recover().then(
      () => this.storage.records.onDeath?.(() => this.recover()),
      (error) => {
        this.starting = undefined;
        throw error;
      },
    );
    return this.starting;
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
    return { records, access, artifacts: new Artifacts(this.storage), ledger, verifier, runner, controller };
  }
}
