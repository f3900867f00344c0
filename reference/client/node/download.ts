import { rmSync, statSync } from "node:fs";
import type { Range } from "../../../spec/judges/piece.ts";
import { MAX_RANGE_BYTES } from "../../../spec/limits.ts";
import type { Handle } from "../../../spec/schemas/calls.ts";
import type { DownloadOptions } from "../download.ts";
import { hashMismatch } from "../errors.ts";
import type { Consumer, Pieces } from "../pieces.ts";
import { type Reader, withReader } from "../reader.ts";
import { spanOf } from "../span.ts";
import { transfer } from "../transfer.ts";
import { KeptPrefix } from "./prefix.ts";
import { save } from "./save.ts";
import { FileStore } from "./store.ts";
import { nodeTransport } from "./transport.ts";

export interface DownloadToOptions extends Omit<DownloadOptions, "consume"> {
  /** Where an unfinished download is kept. On the output's file system, a transfer is written only once. */
  directory: string;
  /** The part of the artifact that is wanted, if not all. */
  range?: Range;
}

/** A file to create, or a function that gets the bytes once they have been checked. */
export type Output = string | Consumer;

/** Downloads by the quickest way that the server offers, and goes on from what an earlier call kept by either. */
export async function downloadTo(output: Output, handle: Handle, given: DownloadToOptions): Promise<void> {
  const options = { transport: nodeTransport, ...given };
  const { directory, range = { offset: 0, length: handle.byte_length } } = options;
  const isWhole = spanOf(range, handle).length === handle.byte_length;
  const key = `${handle.artifact_sha256}-${range.offset}-${Math.min(range.length, handle.byte_length)}`;
  const prefix = isWhole ? await KeptPrefix.open(directory, handle) : undefined;
  const piecesPath = FileStore.pathOf(directory, key);
  const hasPieces = Boolean(statSync(piecesPath, { throwIfNoEntry: false })?.size);
  let store: FileStore | undefined;
  try {
    const pieces = await withReader(handle, options, async (reader) => {
      if (prefix && !hasPieces && (await byTransfer(prefix, reader, options))) return undefined;
      store = new FileStore(directory, key);
      return inPieces(store, prefix, reader, { ...options, range }, output);
    });
    if (typeof output !== "string") await output((pieces ?? (prefix as KeptPrefix)).bytes());
    else if (!pieces) await prefix?.publish(output);
    // What was kept serves only to resume. A download of the same content that runs meanwhile keeps its open file.
    prefix?.remove();
    rmSync(piecesPath, { force: true });
  } finally {
    store?.close();
    await prefix?.close();
  }
}

/** Returns false if the server does not offer transfer, or has stopped. */
async function byTransfer(prefix: KeptPrefix, reader: Reader, { onProgress }: DownloadOptions): Promise<boolean> {
  const total = reader.handle.byte_length;
  const take = (bytes: Uint8Array): void => {
    prefix.append(bytes);
    onProgress?.(prefix.length, total);
  };
  for (;;) {
    const offset = prefix.length;
    if (!(await transfer(reader, { offset, length: total - offset }, take))) return false;
    if (prefix.isWhole) return true;
    // If an earlier run kept some of it, this server may not be to blame.
    await prefix.clear();
    if (offset === 0) throw hashMismatch();
  }
}

async function inPieces(
  store: FileStore,
  prefix: KeptPrefix | undefined,
  reader: Reader,
  options: DownloadToOptions,
  output: Output,
): Promise<Pieces> {
  // A transfer needs none of these, and starts sooner without them.
  const [{ complete }, { Pieces }, { nodeCodec }] = await Promise.all([
    import("../download.ts"),
    import("../pieces.ts"),
    import("./codec.ts"),
  ]);
  const pieces = new Pieces(reader.handle, store, { range: options.range, codec: nodeCodec });
  if (prefix?.length) {
    const keep = pieces.keeperFrom(0);
    for await (const chunk of prefix.chunks(32 * MAX_RANGE_BYTES)) await keep(chunk);
    await prefix.clear();
  }
  const consume: Consumer | undefined = typeof output === "string" ? (chunks) => save(chunks, output) : undefined;
  await complete(pieces, reader, { ...options, consume });
  return pieces;
}
