import { readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryDirectory } from "../cleanup.ts";
import { poll } from "../clock.ts";
import { Launched } from "../launch.ts";
import { type Fault, Refused } from "./fault.ts";
import { lackFor } from "./means.ts";

const ATTACH_MS = 10_000;

/** A name after `?` is one that some architectures lack. */
const FAILURES = {
  writes: { calls: "write,writev,pwrite64,pwritev,pwritev2", error: "ENOSPC" },
  reads: { calls: "read,readv,pread64,preadv,preadv2", error: "EIO" },
  "syncs and renames": { calls: "fsync,fdatasync,?rename,?renameat,renameat2,?link,linkat", error: "EIO" },
};
export type SystemCalls = keyof typeof FAILURES;

/** Which calls fail, counted from 1 for each thread and system call. */
export interface Rhythm {
  first: number;
  every: number;
}

/** Has strace fail system calls of a running process: those on `paths`, or without these, all of the kind. */
export function failing(kind: SystemCalls, { first, every }: Rhythm, paths: string[] = []): Fault {
  const { calls, error } = FAILURES[kind];
  return {
    description: `its ${kind} fail with ${error}: number ${first}, and then ${every === 1 ? "all" : `one in ${every}`}`,
    isAvailable: (target) => !lackFor(target, "strace"),
    async inject({ process }) {
      const pids = process?.tree.running() ?? [];
      const folder = temporaryDirectory();
      const trace = join(folder.path, "trace");
      const strace = new Launched(
        [
          ...["strace", "-f", "-s", "0", "-o", trace, "-e", `trace=${calls}`],
          ...["-e", `inject=${calls}:error=${error}:when=${first}+${every}`],
          ...paths.flatMap((path) => ["-P", path]),
          ...pids.flatMap((pid) => ["-p", pid]),
        ],
        { LC_ALL: "C" },
      );
      const attached = (): boolean => pids.every((pid) => strace.log().includes(`Process ${pid} attached`));
      await poll(() => attached() || strace.ending || strace.log().includes("not permitted"), ATTACH_MS);
      if (!attached()) {
        await strace.stop("SIGTERM").finally(folder.remove);
        throw new Refused("strace may not attach to the target: see /proc/sys/kernel/yama/ptrace_scope");
      }
      return {
        async lift() {
          await strace.stop("SIGTERM");
          const struck = readFileSync(trace, "latin1").includes("(INJECTED)");
          folder.remove();
          return struck;
        },
      };
    },
  };
}
