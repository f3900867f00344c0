import { accessSync, constants, readdirSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** The files under a directory that were written since a time of the wall clock, largest first. */
export function filesWrittenSince(directory: string, time: number): string[] {
  try {
    return readdirSync(realpathSync(directory), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name))
      .filter((path) => (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= time)
      .sort((a, b) => sizeOf(b) - sizeOf(a));
  } catch (error) {
    // The target removed a folder meanwhile.
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw error;
  }
}

/** A folder that this process may write to, on another file system than that of its temporary files. */
export function otherFileSystem(): string | undefined {
  return ["/dev/shm", "/var/tmp", "/tmp"].find((folder) => {
    try {
      accessSync(folder, constants.W_OK);
      return statSync(folder).dev !== statSync(tmpdir()).dev;
    } catch {
      return false;
    }
  });
}
