import { hash, randomUUID } from "node:crypto";
import {
  closeSync,
  fsyncSync,
  linkSync,
  lstatSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";

const CHUNKS_PER_WRITE = 32;
/** What link() says on a file system without hard links, such as FAT. */
const NO_LINKS = new Set(["EPERM", "ENOTSUP", "ENOSYS", "EISDIR"]);

const exists = (path: string): Error => new Error(`${path} exists already, and was left as it is.`);
const partialPrefix = (path: string): string => `.rangecheck-${hash("sha256", basename(path)).slice(0, 16)}-`;

export function refuseExisting(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false })) throw exists(path);
}

/** Removes what earlier attempts at this path left when they were killed. */
export function removePartials(path: string): void {
  const prefix = partialPrefix(path);
  for (const name of readdirSync(dirname(path)))
    if (name.startsWith(prefix)) rmSync(join(dirname(path), name), { force: true });
}

/** A rename would replace a file that has just appeared, and a link fails instead. */
function publish(partial: string, path: string): void {
  try {
    linkSync(partial, path);
  } catch (error) {
    if (!NO_LINKS.has((error as NodeJS.ErrnoException).code ?? "")) throw error;
    // Taking the name first means that the rename replaces only this empty file.
    closeSync(openSync(path, "wx"));
    renameSync(partial, path);
  }
}

/** Creates the file whole or not at all. */
export async function save(chunks: AsyncIterable<Uint8Array>, path: string): Promise<void> {
  removePartials(path);
  const partial = join(dirname(path), `${partialPrefix(path)}${randomUUID()}.partial`);
  const descriptor = openSync(partial, "wx");
  try {
    const batch: Uint8Array[] = [];
    const flush = (): void => writeFileSync(descriptor, Buffer.concat(batch.splice(0)));
    for await (const chunk of chunks) if (batch.push(chunk) === CHUNKS_PER_WRITE) flush();
    flush();
    fsyncSync(descriptor);
    publish(partial, path);
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "EEXIST" ? exists(path) : error;
  } finally {
    closeSync(descriptor);
    rmSync(partial, { force: true });
  }
}
