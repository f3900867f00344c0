import { existsSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { now } from "./clock.ts";

const LAST_GRACE_MS = 500;

export interface ReadCounts {
  /** Returned by read calls, of files and sockets alike. Memory that is mapped does not count. */
  bytes: number;
  calls: number;
  diskBytes: number;
}

/** A process can end between any two looks at it. */
function unlessGone<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

const procFile = (path: string): string => unlessGone(() => readFileSync(`/proc/${path}`, "latin1")) ?? "";
const procEntries = (path: string): string[] => unlessGone(() => readdirSync(`/proc/${path}`)) ?? [];
const field = (text: string, name: string): number =>
  Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(text)?.[1] ?? 0);

/** The fields after the command's name, which may itself hold spaces and brackets. */
function statOf(pid: string): { state?: string; parent?: string; session?: string } {
  const text = procFile(`${pid}/stat`);
  const [state, parent, , session] = text.slice(text.lastIndexOf(")") + 2).split(" ");
  return { state, parent, session };
}

function countsOf(path: string): ReadCounts {
  const text = procFile(`${path}/io`);
  return { bytes: field(text, "rchar"), calls: field(text, "syscr"), diskBytes: field(text, "read_bytes") };
}

/** A launched command and all that it started, as Linux shows them under /proc. Elsewhere it is empty. */
export class ProcessTree {
  private readonly members = new Set<string>();
  private strangers = new Set<string>();

  constructor(private readonly leader: number) {}

  /** Whether this system shows the reads of a process. */
  get visible(): boolean {
    return existsSync(`/proc/${this.leader}/io`) && procFile(`${this.leader}/io`) !== "";
  }

  pids(): string[] {
    const present = new Set(procEntries("").filter((name) => /^\d+$/.test(name)));
    for (const pid of this.members) if (!present.has(pid)) this.members.delete(pid);
    for (const pid of present) {
      if (this.members.has(pid) || this.strangers.has(pid)) continue;
      const { parent = "", session } = statOf(pid);
      if (session === String(this.leader) || this.members.has(parent)) this.members.add(pid);
    }
    this.strangers = present;
    return [...this.members];
  }

  running(): string[] {
    return this.pids().filter((pid) => /^[^ZX]/.test(statOf(pid).state ?? ""));
  }

  /** The sum over the tree. A process that has been waited for counts in its parent. */
  reads(): ReadCounts {
    const all = this.pids().map(countsOf);
    const sum = (name: keyof ReadCounts): number => all.reduce((total, counts) => total + counts[name], 0);
    return { bytes: sum("bytes"), calls: sum("calls"), diskBytes: sum("diskBytes") };
  }

  /** Threads that only read files show their block size undiluted by the small reads of an event loop. */
  readsByThread(): Map<string, ReadCounts> {
    const threads = this.pids().flatMap((pid) => procEntries(`${pid}/task`).map((thread) => `${pid}/task/${thread}`));
    return new Map(threads.map((thread) => [thread, countsOf(thread)]));
  }

  /** What each open descriptor refers to. */
  descriptors(): string[] {
    const links = this.pids().flatMap((pid) => procEntries(`${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`));
    return links.flatMap((link) => unlessGone(() => readlinkSync(link)) ?? []);
  }

  descriptorNumbers(pid: string): number[] {
    return procEntries(`${pid}/fd`).map(Number);
  }

  /** A number or "unlimited", for a row of /proc/PID/limits such as "Max open files". */
  softLimit(pid: string, name: string): string {
    return new RegExp(`^${name} +(\\w+)`, "m").exec(procFile(`${pid}/limits`))?.[1] ?? "unlimited";
  }

  memoryBytes(kind: "VmRSS" | "VmHWM"): number {
    return this.pids().reduce((total, pid) => total + field(procFile(`${pid}/status`), kind) * 1024, 0);
  }

  /** Sets the peak, VmHWM, back to the current size. False where the system does not allow it. */
  resetPeakMemory(): boolean {
    return this.pids().every((pid) => unlessGone(() => writeFileSync(`/proc/${pid}/clear_refs`, "5") ?? true));
  }

  /** Signals the process group, and descendants that have left it. */
  signal(signal: NodeJS.Signals): void {
    const escaped = this.pids().filter((pid) => statOf(pid).session !== String(this.leader));
    for (const pid of [-this.leader, ...escaped.map(Number)]) unlessGone(() => process.kill(pid, signal));
  }

  /** Blocks, since nothing else runs while this process exits. A wrapper such as `docker run` gets a moment to pass SIGTERM on. */
  endNow(): void {
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      this.signal(signal);
      this.signal("SIGCONT");
      const deadline = now() + LAST_GRACE_MS;
      while (this.running().length > 0 && now() < deadline)
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}
