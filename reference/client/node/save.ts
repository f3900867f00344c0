import { hash, randomUUID } from "node:crypto";
import { closeSync, fsyncSync, lstatSync, openSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

const CHUNKS_PER_WRITE = 32;

export function refuseExisting(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })) throw new Error(`${path} exists already, and was left as it is.`);
}

/** Creates the file whole or not at all. */
export async function save(chunks: AsyncIterable<Uint8Array>, path: string): Promise<void> {
  const directory = dirname(path);
  const prefix = `.rangecheck-${hash("sha256", basename(path)).slice(0, 16)}-`;
  // What an earlier attempt left when it was killed.
  for (const name of readdirSync(directory))
    if (name.startsWith(prefix)) rmSync(join(directory, name), { force: true });
  const partial = join(directory, `${prefix}${randomUUID()}.partial`);
  const descriptor = openSync(partial, "wx");
  try {
    const batch: Uint8Array[] = [];
    const flush = (): void => writeFileSync(descriptor, Buffer.concat(batch.splice(0)));
    for await (const chunk of chunks) if (batch.push(chunk) === CHUNKS_PER_WRITE) flush();
    flush();
    fsyncSync(descriptor);
    refuseExisting(path);
    renameSync(partial, path);
  } finally {
    closeSync(descriptor);
    rmSync(partial, { force: true });
  }
}
