import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryDirectory } from "../cleanup.ts";
import type { Launch } from "../launch.ts";
import type { Fault } from "./fault.ts";
import { lackFor, libfaketime } from "./means.ts";

/** The wall clock of one launched command, through libfaketime. The machine's own clock is never touched. */
export class WallClock {
  private readonly folder = temporaryDirectory();
  private readonly file = join(this.folder.path, "offset");

  constructor() {
    this.set(0);
  }

  get launch(): Launch {
    return {
      environment: {
        LD_PRELOAD: [process.env.LD_PRELOAD, libfaketime()].filter(Boolean).join(":"),
        FAKETIME_TIMESTAMP_FILE: this.file,
        FAKETIME_NO_CACHE: "1",
        FAKETIME_DONT_FAKE_MONOTONIC: "1",
        NO_FAKE_STAT: "1",
      },
    };
  }

  /** It has no effect on a program that does not ask the C library for the time, so look for one. */
  step(seconds: number): Fault {
    return {
      description: `its clock is ${Math.abs(seconds)} s ${seconds < 0 ? "behind" : "ahead"}`,
      isAvailable: (target) => !lackFor(target, "libfaketime"),
      inject: async () => {
        this.set(seconds);
        return { lift: async () => void this.set(0) };
      },
    };
  }

  /** libfaketime leaves its shared memory behind in a process that ends by a signal. */
  close(pids: string[]): void {
    for (const name of pids.flatMap((pid) => [`faketime_shm_${pid}`, `sem.faketime_sem_${pid}`]))
      rmSync(join("/dev/shm", name), { force: true });
    this.folder.remove();
  }

  private set(seconds: number): void {
    // By a rename, since the target reads the file whenever it asks for the time.
    writeFileSync(`${this.file}.next`, `${seconds < 0 ? "" : "+"}${seconds}\n`);
    renameSync(`${this.file}.next`, this.file);
  }
}
