import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { packageFile } from "../../spec/installation.ts";

/** What must not outlast this process: a launched command, by its first process, or a temporary folder. */
export type Leftover = { session: number } | { folder: string };

/** A shell waits until the pipe ends with this process. Only then does it start Node, which most runs never need. */
const WAIT_AND_REAP = 'notes=$(cat); printf "%s\\n" "$notes" | "$0" "$1"';

let reaper: ChildProcess | undefined;

function start(): ChildProcess {
  const args = ["-c", WAIT_AND_REAP, process.execPath, packageFile("dist/suites/targets/reap.js")];
  // In a session of its own, it outlives a signal to this one's process group.
  const child = spawn("/bin/sh", args, { detached: true, cwd: "/", stdio: ["pipe", "ignore", "ignore"] });
  child.on("error", () => {}).unref();
  (child.stdin as Socket | undefined)?.on("error", () => {}).unref();
  return child;
}

/** Returns a function that takes the note back. */
export function tellReaper(leftover: Leftover): () => void {
  reaper ??= start();
  const note = (sign: "+" | "-"): void => void reaper?.stdin?.write(`${sign}${JSON.stringify(leftover)}\n`);
  note("+");
  return () => note("-");
}

export const dismissReaper = (): void => void reaper?.kill("SIGKILL");
