import { MAX_RANGE_BYTES } from "../../spec/limits.ts";
import { type Consumer, hashMismatch, type Pieces } from "./pieces.ts";
import { Reader } from "./reader.ts";
import { Session, type SessionOptions } from "./session.ts";
import type { Connection } from "./transport.ts";

const DEFAULT_IN_FLIGHT = 256;

export interface DownloadOptions extends Connection, SessionOptions {
  /** Reads at once; 256 by default. A server can serve all that wait from one pass, so more is quicker. */
  inFlight?: number;
  /** Gets the bytes while the whole is checked, which spares reading them again. It must keep none if that throws. */
  consume?: Consumer;
  /** Bytes kept so far, those of earlier runs included. */
  onProgress?(completed: number, total: number): void;
}

/** Reads what `pieces` lacks, and checks the whole. Once it resolves, `pieces.bytes()` gives the artifact. */
export async function download(pieces: Pieces, options: DownloadOptions): Promise<void> {
  const session = new Session(options);
  const reader = new Reader(options, pieces.handle, session);
  try {
    // Even if nothing is missing: a caller who has lost the right to an artifact is told so.
    await session.retry(() => reader.open());
    for (let round = 1; ; round += 1) {
      const reused = await fill(pieces, reader, options);
      if (await pieces.verify(options.consume)) return;
      // There is no telling which piece lied. If an earlier run kept some, this server may not be to blame.
      await pieces.store.clear();
      if (!reused || round > 1) throw hashMismatch();
    }
  } finally {
    session.stop();
    await reader.close();
  }
}

/** Returns whether any piece was there already. */
async function fill(pieces: Pieces, reader: Reader, options: DownloadOptions): Promise<boolean> {
  const { inFlight = DEFAULT_IN_FLIGHT, onProgress, signal } = options;
  const ranges = pieces.ranges();
  const total = pieces.span.length;
  let completed = 0;
  let reused = false;

  async function work(): Promise<void> {
    for (const range of ranges) {
      signal?.throwIfAborted();
      if (await pieces.kept(range)) reused = true;
      else await reader.session.retry(async () => pieces.accept(range, await reader.read(range)));
      completed += range.length;
      onProgress?.(completed, total);
    }
  }

  await Promise.all(Array.from({ length: Math.min(inFlight, Math.ceil(total / MAX_RANGE_BYTES)) }, work));
  return reused;
}
