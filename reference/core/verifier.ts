import { setImmediate as nextTurn } from "node:timers/promises";
import type { Artifact, Artifacts } from "./artifacts.ts";
import { Pass, type Slice } from "./pass.ts";

export interface Verified {
  bytes: Buffer;
  readCalls: number;
}

/** Awaited between a pass's last block and the recheck. */
export type AfterPass = (artifactId: string) => Promise<void> | undefined;

interface Waiter extends Slice {
  resolve(pass: Promise<Pass>): void;
}

/**
 * Serves all reads of an artifact that are waiting when a pass begins from that one pass. A read that comes later
 * waits for the next, and nothing is remembered between passes, so every read sees all damage done before it.
 */
export class Verifier {
  private readonly waiting = new Map<string, Waiter[]>();

  constructor(
    readonly artifacts: Artifacts,
    readonly afterPass?: AfterPass,
  ) {}

  async read(artifact: Artifact, offset: number, length: number): Promise<Verified> {
    const bytes = Buffer.allocUnsafe(Math.min(length, artifact.byte_length - offset));
    const { readCalls } = await new Promise<Pass>((resolve) => {
      const waiter = { offset, bytes, resolve };
      const queue = this.waiting.get(artifact.artifact_id);
      if (queue) queue.push(waiter);
      else void this.serve(artifact, [waiter]);
    });
    return { bytes, readCalls };
  }

  async pass(artifact: Artifact, slices: Slice[]): Promise<Pass> {
    const pass = new Pass(this.artifacts.path(artifact.artifact_id), artifact, slices);
    await pass.run();
    return pass;
  }

  private async serve(artifact: Artifact, queue: Waiter[]): Promise<void> {
    this.waiting.set(artifact.artifact_id, queue);
    while (queue.length > 0) {
      await nextTurn();
      const waiters = queue.splice(0);
      const pass = this.pass(artifact, waiters);
      const released = pass.then(() => this.afterPass?.(artifact.artifact_id)).then(() => pass);
      for (const waiter of waiters) waiter.resolve(released);
      await Promise.allSettled([pass]);
    }
    this.waiting.delete(artifact.artifact_id);
  }
}
