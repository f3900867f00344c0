import { type FSWatcher, readFileSync, statSync, watch } from "node:fs";
import { basename, dirname } from "node:path";

/** What is at a path. Anything but a file shows as an empty one. */
export function fileAt(path: string): Buffer | undefined {
  try {
    // The size comes first, since a writer may have finished by the time that the file is read.
    const stats = statSync(path);
    return stats.isFile() && stats.size > 0 ? readFileSync(path).subarray(0, stats.size) : Buffer.alloc(0);
  } catch {
    return undefined;
  }
}

/** Looks at the output path whenever it changes: what is there at any moment is what a kill would leave. */
export class OutputWatch {
  /** The first thing seen there that was not the artifact. */
  glimpse?: Buffer;
  changedInPlace = false;
  private readonly watcher: FSWatcher;

  constructor(path: string, artifact: Uint8Array) {
    this.watcher = watch(dirname(path), (event, name) => {
      if (name !== basename(path) || this.glimpse) return;
      this.changedInPlace ||= event === "change";
      const file = fileAt(path);
      if (file && !file.equals(artifact)) this.glimpse = file;
    }).on("error", () => this.stop());
  }

  stop(): void {
    this.watcher.close();
  }
}
