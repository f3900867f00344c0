import { randomUUID } from "node:crypto";
import { closeSync, fsyncSync, lstatSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export function refuseExisting(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })) throw new Error(`${path} exists already, and was left as it is.`);
}

/** Creates the file whole or not at all. */
export async function save(chunks: AsyncIterable<Uint8Array>, path: string): Promise<void> {
  const partial = join(dirname(path), `.rangecheck-${randomUUID()}.partial`);
  const descriptor = openSync(partial, "wx");
  try {
    for await (const chunk of chunks) writeFileSync(descriptor, chunk);
    fsyncSync(descriptor);
    refuseExisting(path);
    renameSync(partial, path);
  } finally {
    closeSync(descriptor);
    rmSync(partial, { force: true });
  }
}
