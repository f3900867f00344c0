import { readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { temporaryDirectory } from "../../cleanup.ts";
import type { Launch } from "../../launch.ts";
import { Refused } from "../fault.ts";
import { FOLLOWED, PageCache } from "./page-cache.ts";
import { systemCalls } from "./trace.ts";
import { type Loss, undoUnsynced } from "./undo.ts";

const MOST_BYTES_OF_A_WRITE = 2 ** 22;
const MOST_TRACE_BYTES = 2 ** 28;

/** Traces a command from its start on an empty directory, so that it can take away all that the command did not sync. */
export class PowerSupply {
  private readonly folder = temporaryDirectory();
  private readonly trace = join(this.folder.path, "trace");
  private settledAt = 0;

  get launch(): Launch {
    const calls = [...FOLLOWED, "io_uring_setup"].map((name) => `?${name}`).join(",");
    return {
      wrapper: [
        ...["strace", "-f", "--seccomp-bpf", "-qq", "-y", "-xx", "-s", String(MOST_BYTES_OF_A_WRITE), "-o", this.trace],
        // A sync through io_uring would not be seen. Programs do without it, as they must in most containers.
        ...["-e", "signal=none", "-e", `trace=${calls}`, "-e", "inject=?io_uring_setup:error=ENOSYS", "--"],
      ],
    };
  }

  /** All that was written up to now counts as synced, as it would be some seconds later. */
  settle(): void {
    this.settledAt = statSync(this.trace).size;
  }

  /** What a loss of power would take now: for each file or folder, something that changes when that does. */
  unsynced(directory: string): Map<string, string> {
    return new Map([...this.followed(directory).root.unsynced()].filter(([path]) => !path.endsWith("-shm")));
  }

  /** Call it once the command has been killed. */
  cut(directory: string): Loss {
    const cache = this.followed(directory);
    if (cache.changes === 0) throw new Refused("the target was not seen to write under RANGECHECK_STATE_DIR");
    const { lost, inDoubt } = undoUnsynced(cache.root, directory);
    // SQLite rebuilds its shared memory at each start.
    const matters = (path: string): boolean => !path.endsWith("-shm") && !(cache.nameCutOff && path.endsWith("/"));
    return { lost, inDoubt: inDoubt.filter(matters) };
  }

  close(): void {
    this.folder.remove();
  }

  private followed(directory: string): PageCache {
    if (statSync(this.trace).size > MOST_TRACE_BYTES) throw new Refused("the target writes too much to be followed");
    const trace = readFileSync(this.trace, "latin1");
    const settled = trace.slice(0, trace.lastIndexOf("\n", this.settledAt - 1) + 1);
    let settling = [...systemCalls(settled)].filter(({ result }) => result !== undefined).length;
    const cache = new PageCache([directory, realpathSync(directory)], process.cwd());
    for (const call of systemCalls(trace)) {
      cache.follow(call);
      if (--settling === 0) cache.syncAll();
    }
    return cache;
  }
}
