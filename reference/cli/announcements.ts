import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { show } from "../../spec/judges/finding.ts";
import { isRunning } from "../processes.ts";
import { parseFields } from "./input.ts";

const VERSION = 1;
const LATEST = "connection.json";
/** Each server has a file of its own there too, whose name begins with its start time. */
const EACH = "connections";

interface Announcement {
  url: string;
  token: string;
  pid: number;
}

/** Tells this user's `fetch` and `events` how to reach a server. Returns the way to take that back. */
export function announce(state: string, url: string, token: string): () => void {
  const latest = join(state, LATEST);
  // Refuses to write over a newer format.
  read(latest);
  mkdirSync(join(state, EACH), { recursive: true, mode: 0o700 });
  for (const path of filesOfEach(state)) {
    const other = read(path);
    if (!other || other.url === url || other.pid === process.pid) rmSync(path, { force: true });
  }
  const own = join(state, EACH, `${Date.now()}-${randomUUID()}.json`);
  for (const path of [own, latest]) write(path, { url, token, pid: process.pid });
  return () => {
    rmSync(own, { force: true });
    if (read(latest)?.token !== token) return;
    rmSync(latest, { force: true });
    const [next] = announced(state);
    if (next) write(latest, next);
  };
}

/** The servers that run on a state directory, the latest first. */
export function announced(state: string): Announcement[] {
  return [join(state, LATEST), ...filesOfEach(state)].flatMap((path) => read(path) ?? []);
}

function filesOfEach(state: string): string[] {
  const names = unlessMissing(() => readdirSync(join(state, EACH))) ?? [];
  const paths = names.filter((name) => name.endsWith(".json")).map((name) => join(state, EACH, name));
  return paths.sort().reverse();
}

/** No reader sees half a file. */
function write(path: string, announcement: Announcement): void {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    writeFileSync(partial, JSON.stringify({ schema_version: VERSION, ...announcement }), { mode: 0o600 });
    renameSync(partial, path);
  } finally {
    rmSync(partial, { force: true });
  }
}

function read(path: string): Announcement | undefined {
  const text = unlessMissing(() => readFileSync(path, "utf8"));
  if (!text) return undefined;
  const { schema_version, url, token, pid } = parseFields(text, path);
  if (schema_version !== VERSION) {
    throw new Error(`${path} is of version ${show(schema_version)}, which needs a newer rangecheck.`);
  }
  // A killed server leaves its files behind, and anyone may hold its port by now.
  return isRunning(Number(pid)) ? { url: String(url), token: String(token), pid: Number(pid) } : undefined;
}

function unlessMissing<Value>(get: () => Value): Value | undefined {
  try {
    return get();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    return undefined;
  }
}
