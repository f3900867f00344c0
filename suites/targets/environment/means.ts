import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** What the harness takes from the machine to change a process's environment. */
export type Means = "prlimit" | "strace" | "libfaketime";

const LIBRARY_FOLDERS = ["/usr/lib", "/usr/lib64", "/usr/local/lib"];

/** The build of libfaketime for programs with threads. Debian puts it under a folder named for the architecture. */
export function libfaketime(): string | undefined {
  const folders = LIBRARY_FOLDERS.filter((folder) => existsSync(folder)).flatMap((folder) => [
    folder,
    ...readdirSync(folder).flatMap((name) => (name.includes("-linux-") ? [join(folder, name)] : [])),
  ]);
  return folders.map((folder) => join(folder, "faketime/libfaketimeMT.so.1")).find((path) => existsSync(path));
}

function failureOf(program: string, ...args: string[]): string | undefined {
  const { error, status, stderr } = spawnSync(program, args, { encoding: "utf8" });
  if (error) return `${program} is not on PATH`;
  return status === 0 ? undefined : `${program} does not work here (${stderr.trim().split("\n").at(-1)})`;
}

const PROBES: Record<Means, () => string | undefined> = {
  prlimit: () => failureOf("prlimit", "--nofile"),
  strace: () => failureOf("strace", "-f", "--seccomp-bpf", "-e", "trace=fsync", "-o", "/dev/null", "true"),
  libfaketime: () => (libfaketime() ? undefined : "libfaketime is not installed"),
};

const probed = new Map<Means, string | undefined>();

/** Why this machine does not offer a means, if it does not. */
export function lackOf(means: Means): string | undefined {
  if (process.platform !== "linux") return "that takes Linux";
  if (!probed.has(means)) probed.set(means, PROBES[means]());
  return probed.get(means);
}

export const NOT_LAUNCHED = "the harness did not launch the target";

/** The same for a server, whose processes the harness touches only if it launched them. */
export const lackFor = (target: { process?: unknown }, means: Means): string | undefined =>
  target.process ? lackOf(means) : NOT_LAUNCHED;
