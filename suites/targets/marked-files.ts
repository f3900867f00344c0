import { constants, createReadStream } from "node:fs";
import { lstat, open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { MARK, MIB, SALT_BYTES } from "../../fixtures/generators/binary.ts";

/** A file's time comes from a coarse clock, so one that changed this lately may change again under the same time. */
const SETTLED_MS = 50;
const VANISHED = ["ENOENT", "ENOTDIR", "EISDIR", "ELOOP", "EACCES", "ESPIPE", "EAGAIN"];

/** The target goes on changing its files meanwhile. */
const unlessVanished = <Value>(work: Promise<Value>): Promise<Value | undefined> =>
  work.catch((error) => (VANISHED.includes(error.code) ? undefined : Promise.reject(error)));

async function filesUnder(directory: string): Promise<string[]> {
  const entries = (await unlessVanished(readdir(directory, { withFileTypes: true }))) ?? [];
  const paths = entries.map((it) =>
    it.isDirectory() ? filesUnder(join(directory, it.name)) : join(directory, it.name),
  );
  return (await Promise.all(paths)).flat();
}

/** The salts, in hex, of the marked contents of which a file holds any part. */
async function saltsIn(path: string): Promise<Set<string>> {
  const salts = new Set<string>();
  const fd = await open(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  // A mark across two chunks is missed, but its neighbours are not.
  for await (const chunk of createReadStream("", { fd, highWaterMark: MIB }) as AsyncIterable<Buffer>) {
    for (let at = chunk.indexOf(MARK); at >= 0; at = chunk.indexOf(MARK, at + 1))
      salts.add(chunk.toString("hex", at + MARK.length, at + MARK.length + SALT_BYTES));
  }
  return salts;
}

/** Finds marked contents in a target's files. It reads a file again only once that has changed. */
export class MarkedFiles {
  private readonly known = new Map<string, { version: string; salts: Promise<Set<string> | undefined> }>();

  /** For each salt, the files that hold it, among `paths` and those under `directory` that have changed since a time. */
  async find(salts: string[], paths: string[], directory = "", since = 0): Promise<Map<string, string[]>> {
    const found = new Map<string, string[]>(salts.map((salt) => [salt, []]));
    const all = [...new Set([...paths, ...(directory ? await filesUnder(directory) : [])])];
    const stats = await Promise.all(all.map((path) => unlessVanished(lstat(path))));
    for (const [index, path] of all.entries()) {
      const stat = stats[index];
      if (!stat?.isFile() || stat.ctimeMs < since - 1_000) continue;
      const version = `${stat.ino}/${stat.size}/${stat.ctimeMs}`;
      const known = this.known.get(path);
      const reading = known?.version === version ? known.salts : unlessVanished(saltsIn(path));
      if (Date.now() - stat.ctimeMs > SETTLED_MS) this.known.set(path, { version, salts: reading });
      for (const salt of (await reading) ?? []) found.get(salt)?.push(path);
    }
    return found;
  }
}
