import { execFileSync } from "node:child_process";
import { statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { UsageError } from "../../reports/usage-error.ts";

const SHORTAGES: Record<string, string> = {
  EMFILE: "open files: raise `ulimit -n` to 1024 or more",
  ENFILE: "open files, in the whole system",
  ENOSPC: "disk space: free some, or set TMPDIR to a folder that has room",
  EDQUOT: "disk quota: free some, or set TMPDIR to a folder that has room",
  ENOMEM: "memory",
  EAGAIN: "processes: raise `ulimit -u`, or lower --jobs",
  EADDRNOTAVAIL: "local ports: lower --jobs",
};

class Shortage extends UsageError {
  constructor(code: string, detail: string) {
    super(`This machine ran out of ${SHORTAGES[code]}. That says nothing of the target. (${detail})`);
  }
}

/** The error as trouble of the harness's own, if a system call failed for want of something. */
export function shortageIn(error: unknown): Shortage | undefined {
  if (error instanceof Shortage) return error;
  if (!(error instanceof Error)) return undefined;
  const { code = "", message, cause } = error as NodeJS.ErrnoException;
  return Object.hasOwn(SHORTAGES, code) ? new Shortage(code, message) : shortageIn(cause);
}

/** What a default run of the server suite may hold at once, in the harness and in its target each. */
const ENOUGH_OPEN_FILES = 1_024;
/** Room for the largest artifact that a default run retains, in each of a few processes. */
const ENOUGH_ROOM_BYTES = 64 * 2 ** 20;

let openFileLimit: number | undefined;

/** A launched target shares this process's limits and its temporary folder, so their want may be why a case failed. */
export function sharedShortage(): Shortage | undefined {
  const { bavail, bsize } = statfsSync(tmpdir());
  if (bavail * bsize < ENOUGH_ROOM_BYTES) return new Shortage("ENOSPC", `${tmpdir()} has ${bavail * bsize} bytes left`);
  openFileLimit ??= Number(execFileSync("/bin/sh", ["-c", "ulimit -n"]).toString());
  return openFileLimit < ENOUGH_OPEN_FILES ? new Shortage("EMFILE", `the limit is ${openFileLimit}`) : undefined;
}
