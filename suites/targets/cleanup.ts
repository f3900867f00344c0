import { mkdtempSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { dismissReaper, type Leftover, tellReaper } from "./reaper.ts";

const pending = new Set<() => void>();

/** Latest first, so that a process is gone before its directory is removed. */
export function undoAll(): void {
  for (const undo of [...pending].reverse()) undo();
}

process.on("exit", () => {
  undoAll();
  dismissReaper();
});

/** Exiting runs all that is still to undo, which dying of the signal would not. */
export function exitOnSignals(): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

/**
 * Returns a function that runs `undo` once. If nobody has called it by the time this process exits, that does.
 * If this process is killed, the reaper clears the `leftover` away.
 */
export function undoneOnExit(undo: () => void, leftover?: Leftover): () => void {
  const forget = leftover && tellReaper(leftover);
  const once = (): void => {
    if (!pending.delete(once)) return;
    undo();
    forget?.();
  };
  pending.add(once);
  return once;
}

export interface TemporaryDirectory {
  path: string;
  remove(): void;
  /** Twice as quick for the thousands of files in a target's state. */
  removeInParallel(): Promise<void>;
}

export function temporaryDirectory(parent = tmpdir()): TemporaryDirectory {
  const path = mkdtempSync(join(parent, "rangecheck-"));
  const wholly = { recursive: true, force: true, maxRetries: 5 };
  const remove = undoneOnExit(() => rmSync(path, wholly), { folder: path });
  return { path, remove, removeInParallel: () => rm(path, wholly).finally(remove) };
}
