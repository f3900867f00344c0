import { randomUUID } from "node:crypto";
import { chmodSync, renameSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { messageOf, UsageError } from "../../reports/usage-error.ts";
import { type TemporaryDirectory, temporaryDirectory } from "./cleanup.ts";

/** A reader may run as another user, as the workers of nginx do. */
const READABLE = { folder: 0o755, file: 0o644 };

/** The new folder that holds a reader's generated files. The harness writes nowhere else, and removes it at the end. */
export class ReaderFolder {
  private readonly directory: TemporaryDirectory;

  /** `root` is the folder that a running reader serves. Without it, the new folder is itself the reader's root. */
  constructor(private readonly root?: string) {
    try {
      this.directory = temporaryDirectory(root && resolve(root));
    } catch (error) {
      throw root === undefined
        ? error
        : new UsageError(`--root must name a folder that can be written: ${messageOf(error)}`);
    }
    chmodSync(this.path, READABLE.folder);
  }

  get path(): string {
    return this.directory.path;
  }

  pathOf(name: string): string {
    return join(this.path, name);
  }

  /** The parts of a file's path from the reader's root. */
  segmentsOf(name: string): string[] {
    return this.root === undefined ? [name] : [basename(this.path), name];
  }

  /** Adds or replaces a file by a rename, so that no reader sees a part of it. A function writes it to the path that it gets. */
  write(name: string, contents: Uint8Array | string | ((path: string) => void)): void {
    const unfinished = this.pathOf(`.${randomUUID()}`);
    if (typeof contents === "function") contents(unfinished);
    else writeFileSync(unfinished, contents);
    chmodSync(unfinished, READABLE.file);
    renameSync(unfinished, this.pathOf(name));
  }

  remove(): Promise<void> {
    return this.directory.removeInParallel();
  }
}

/** Puts each value in place of its `{name}`, in every word of a command. */
export const withPlaceholders = (command: string[], values: Record<string, string>): string[] =>
  command.map((word) =>
    word.replace(/\{(\w+)\}/g, (whole, name: string) => (Object.hasOwn(values, name) ? `${values[name]}` : whole)),
  );
