import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Variables } from "../launch.ts";
import type { Fault } from "./fault.ts";
import { Refused } from "./fault.ts";
import { lackFor } from "./means.ts";

type Resource = "fsize" | "nofile";

/** Only the soft limit is set, since that can be raised again. */
const flag = (resource: Resource, limit: number | string): string => `--${resource}=${limit}:`;

/** For a command that may meet a limit. Python ignores a short write of its bytecode, and later fails on that file. */
export const READY_FOR_LIMITS: Variables = { PYTHONDONTWRITEBYTECODE: "1" };

const prlimit = async (pid: string, ...args: string[]): Promise<string> =>
  (await promisify(execFile)("prlimit", ["--pid", pid, ...args])).stdout.trim();

const NAMES: Record<Resource, string> = { fsize: "Max file size", nofile: "Max open files" };

function limit(description: string, resource: Resource, limitFor: (descriptors: number[]) => number): Fault {
  return {
    description,
    isAvailable: (target) => !lackFor(target, "prlimit"),
    async inject({ process }) {
      const tree = process?.tree;
      const before = tree?.running().map((pid) => ({ pid, soft: tree.softLimit(pid, NAMES[resource]) })) ?? [];
      // A process may have ended since it was listed.
      const lowered = await Promise.allSettled(
        before.map(({ pid }) => prlimit(pid, flag(resource, limitFor(tree?.descriptorNumbers(pid) ?? [])))),
      );
      if (lowered.every(({ status }) => status === "rejected"))
        throw new Refused("prlimit may not change the limits of the target's processes");
      return {
        async lift() {
          const left = before.filter(({ pid }) => tree?.running().includes(pid));
          await Promise.allSettled(left.map(({ pid, soft }) => prlimit(pid, flag(resource, soft))));
          return undefined;
        },
      };
    },
  };
}

/** A write that crosses the limit falls short, and one that begins past it fails. */
export const fileSizeLimit = (bytes: number): Fault =>
  limit(`it cannot write past byte ${bytes} of any file`, "fsize", () => bytes);

/** The limit bounds a descriptor's number, so the gaps among those in use are what is left. */
export const descriptorLimit = (spare: number): Fault =>
  limit(`it can open only ${spare} more descriptors`, "nofile", (inUse) => {
    const numbers = Array.from({ length: inUse.length + spare + 1 }, (_, number) => number);
    return numbers.filter((number) => !inUse.includes(number))[spare] ?? 0;
  });

/** With the standard streams alone, closing one descriptor makes no room for another. */
export const noDescriptors = (): Fault => limit("it can open no descriptor", "nofile", () => 3);
