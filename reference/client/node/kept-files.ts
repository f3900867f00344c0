import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";

/** A format's version stands in a file's name, where damage to the contents cannot pass for a newer one. */
const VERSIONS = { pieces: 1, prefix: 1 };
type Format = keyof typeof VERSIONS;

const KEPT_FOR_MS = 7 * 24 * 3_600_000;

export const suffixOf = (format: Format): string => `.${format}-v${VERSIONS[format]}`;

/** Makes the directory, and removes the kept files there that nobody has written for a week, but for those of `key`. */
export function prepare(directory: string, key: string): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(directory)) {
    const path = join(directory, name);
    const [, format, version] = /\.(pieces|prefix)-v(\d+)$/.exec(name) ?? [];
    if (format === undefined) continue;
    if (Number(version) > VERSIONS[format as Format])
      throw new Error(`${path} holds pieces of version ${version}, which needs a newer rangecheck.`);
    if (name.startsWith(`${key}.`) || name.startsWith(`${key}-`)) continue;
    const writtenAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - writtenAt > KEPT_FOR_MS) rmSync(path, { force: true });
  }
}
