import type { Range } from "../../spec/judges/piece.ts";
import { MAX_RANGE_BYTES } from "../../spec/limits.ts";
import { hashMismatch } from "./errors.ts";
import type { Consumer, Pieces } from "./pieces.ts";
import { type Reader, type ReaderOptions, withReader } from "./reader.ts";
import { transfer } from "./transfer.ts";

const DEFAULT_IN_FLIGHT = 256;

export interface DownloadOptions extends ReaderOptions {
  /** Reads at once; 256 by default. A server can serve all that wait from one pass, so more is quicker. */
  inFlight?: number;
  /** Gets the bytes while the whole is checked, which spares reading them again. It must keep none if that throws. */
  consume?: Consumer;
  /** Bytes kept so far, those of earlier runs included. */
  onProgress?(completed: number, total: number): void;
}

/** Reads what `pieces` lacks, and checks the whole. Once it resolves, `pieces.bytes()` gives the artifact. */
export function download(pieces: Pieces, options: DownloadOptions): Promise<void> {
  return withReader(pieces.handle, options, (reader) => complete(pieces, reader, options));
}

export async function complete(pieces: Pieces, reader: Reader, options: DownloadOptions): Promise<void> {
  for (let round = 1; ; round += 1) {
    const reused = await fill(pieces, reader, options);
    if (await pieces.verify(options.consume)) return;
    // There is no telling which piece lied. If an earlier run kept some, this server may not be to blame.
    await pieces.store.clear();
    if (!reused || round > 1) throw hashMismatch();
  }
}

/** The runs of missing pieces. */
async function gapsIn(pieces: Pieces, signal?: AbortSignal): Promise<Range[]> {
  const gaps: Range[] = [];
  for await (const range of pieces.missing()) {
    signal?.throwIfAborted();
    const last = gaps.at(-1);
    if (last && last.offset + last.length === range.offset) last.length += range.length;
    else gaps.push({ ...range });
  }
  return gaps;
}

function* rangesIn(gaps: Range[]): Generator<Range> {
  for (const { offset, length } of gaps)
    for (let at = 0; at < length; at += MAX_RANGE_BYTES)
      yield { offset: offset + at, length: Math.min(MAX_RANGE_BYTES, length - at) };
}

const sizeOf = (ranges: Range[]): number => ranges.reduce((sum, { length }) => sum + length, 0);

/** Returns whether any piece was there already. */
async function fill(pieces: Pieces, reader: Reader, options: DownloadOptions): Promise<boolean> {
  const { inFlight = DEFAULT_IN_FLIGHT, onProgress, signal } = options;
  const total = pieces.span.length;
  const gaps = await gapsIn(pieces, signal);
  const keptBefore = total - sizeOf(gaps);
  let completed = keptBefore;
  const advance = (length: number): void => {
    completed += length;
    onProgress?.(completed, total);
  };
  if (keptBefore > 0) advance(0);

  // Each transfer costs the server a pass, and reads share one. So small gaps are read, unless there is only one.
  const isWorthIt = ({ length }: Range): boolean => gaps.length === 1 || length > inFlight * MAX_RANGE_BYTES;
  for (const gap of total === pieces.handle.byte_length ? gaps.filter(isWorthIt) : []) {
    const keep = pieces.keeperFrom(gap.offset);
    let received = 0;
    const isDone = await transfer(reader, gap, async (bytes) => {
      await keep(bytes);
      received += bytes.length;
      advance(bytes.length);
    });
    // What the transfer left of the gap is read, from the start of the piece that it stopped in.
    const kept = isDone ? received : received - (received % MAX_RANGE_BYTES);
    completed -= received - kept;
    gap.offset += kept;
    gap.length -= kept;
  }

  const ranges = rangesIn(gaps);
  async function work(): Promise<void> {
    for (const range of ranges) {
      signal?.throwIfAborted();
      await reader.session.retry(async () => pieces.accept(range, await reader.read(range)));
      advance(range.length);
    }
  }
  await Promise.all(Array.from({ length: Math.min(inFlight, Math.ceil(sizeOf(gaps) / MAX_RANGE_BYTES)) }, work));
  return keptBefore > 0;
}
