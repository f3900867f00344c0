import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { Pass, type Slice } from "./pass.ts";
import type { Artifact, Blobs, TakeBlock } from "./storage.ts";

export interface Verified {
  bytes: Buffer;
  readCalls: number;
}

/** Awaited between a pass's last block and the recheck. */
export type AfterPass = (artifactId: string) => Promise<void> | undefined;

interface Waiter extends Slice {
  resolve(readCalls: Promise<number>): void;
}

/** A crowd is answered in parts, so that other calls need not wait for all of it. Each part costs a commit. */
const ANSWERS_PER_TURN = 32;
/** A pass takes about 2 ms for this many bytes, which makes 1 ms of waiting for more reads worth while. */
const BYTES_PER_QUIET_MS = 4 * 2 ** 20;
/** Reads that come more slowly than this are a trickle and no wave, and are not waited for. */
const WAVE_MS_PER_READ = 0.5;

/**
 * Serves all reads of an artifact that are waiting when a pass begins from that one pass. A read that comes later
 * waits for the next, and nothing is remembered between passes, so every read sees all damage done before it.
 */
export class Verifier {
  private readonly waiting = new Map<string, Waiter[]>();

  constructor(
    private readonly blobs: Blobs,
    readonly afterPass?: AfterPass,
  ) {}

  async read(artifact: Artifact, offset: number, length: number): Promise<Verified> {
    const bytes = Buffer.allocUnsafe(Math.min(length, artifact.byte_length - offset));
    const readCalls = await new Promise<number>((resolve) => {
      const waiter = { offset, bytes, resolve };
      const queue = this.waiting.get(artifact.artifact_id);
      if (queue) queue.push(waiter);
      else void this.serve(artifact, [waiter]);
    });
    return { bytes, readCalls };
  }

  /** One pass, which resolves to its count of read calls. What `reader` sees is not to be trusted until then. */
  async pass(artifact: Artifact, slices: Slice[], reader?: TakeBlock): Promise<number> {
    const pass = new Pass(artifact, slices);
    const readCalls = await this.blobs.scan(artifact, (block) => pass.take(block) && (reader?.(block) ?? true));
    pass.verify();
    return readCalls;
  }

  private async serve(artifact: Artifact, queue: Waiter[]): Promise<void> {
    this.waiting.set(artifact.artifact_id, queue);
    while (queue.length > 0) {
      await nextTurn();
      const waiters = queue.splice(0);
      const pass = this.pass(artifact, waiters);
      void this.answer(artifact, pass, waiters);
      await Promise.allSettled([pass]);
      await this.gather(artifact, queue, waiters.length + queue.length);
    }
    this.waiting.delete(artifact.artifact_id);
  }

  private async answer({ artifact_id }: Artifact, pass: Promise<number>, waiters: Waiter[]): Promise<void> {
    const released = pass.then(() => this.afterPass?.(artifact_id)).then(() => pass);
    await Promise.allSettled([released]);
    for (const [index, waiter] of waiters.entries()) {
      if (index > 0 && index % ANSWERS_PER_TURN === 0) await nextTurn();
      waiter.resolve(released);
    }
  }

  /** Callers that are answered tend to ask again. The next pass waits for them while they keep coming, up to a limit. */
  private async gather({ byte_length }: Artifact, queue: Waiter[], callers: number): Promise<void> {
    const quietMs = Math.floor(byte_length / BYTES_PER_QUIET_MS);
    if (callers === 1 || quietMs === 0) return;
    const limit = performance.now() + quietMs + callers * WAVE_MS_PER_READ;
    const patienceMs = (): number => (queue.length < callers ? quietMs : 1);
    for (let quiet = 0; quiet < patienceMs() && performance.now() < limit; ) {
      const before = queue.length;
      await delay(1);
      quiet = queue.length > before ? 0 : quiet + 1;
    }
  }
}
