import { createHmac } from "node:crypto";
import { once } from "node:events";
import { statSync } from "node:fs";
import { Access } from "../core/access.ts";
import { log } from "../core/log.ts";
import type { Storage } from "../core/storage.ts";
import { MAX_ARTIFACT_BYTES, Outputs } from "../index.ts";
import { workspaceOf } from "../options.ts";
import { openDirectory } from "../storage/directory.ts";
import { hasExternalUrl, openExternal } from "../storage/external.ts";
import { announce } from "./announcements.ts";
import { readOutput } from "./input.ts";
import { interruptible, print, say } from "./terminal.ts";

/** The principal of the user who owns the state directory. */
export const OWNER = "00000000-0000-4000-8000-000000000001";

export interface StateOptions {
  state: string;
  /** Whether the user named that directory, or it is the default one. */
  isStateNamed: boolean;
  workspace?: string;
}

const isExternal = ({ isStateNamed }: StateOptions): boolean => !isStateNamed && hasExternalUrl();

const openStorage = async (options: StateOptions): Promise<Storage> =>
  isExternal(options) ? openExternal() : openDirectory(options.state);

type Work<Value> = (outputs: Outputs, interrupted: AbortSignal) => Promise<Value>;

export async function using<Value>(options: StateOptions, work: Work<Value>): Promise<Value> {
  const outputs = new Outputs(await openStorage(options));
  try {
    return await interruptible((signal) => work(outputs, signal));
  } finally {
    await outputs.close();
  }
}

export async function put(file: string, options: StateOptions & { mediaType: string; keep?: number }): Promise<void> {
  if (file !== "-") checkSource(file);
  const handle = await using(options, (outputs, signal) =>
    outputs.retain(readOutput(file, signal), { ...options, keepSeconds: options.keep }),
  );
  await print(`${JSON.stringify(handle)}\n`);
}

function checkSource(file: string): void {
  const stats = statSync(file);
  if (stats.isDirectory()) throw new Error(`${file} is a directory.`);
  if (stats.size > MAX_ARTIFACT_BYTES)
    throw new Error(`${file} has ${stats.size} bytes. An artifact holds at most 1 GiB.`);
}

export async function serve(options: StateOptions & { port: number }): Promise<void> {
  await using(options, async (outputs, signal) => {
    const interrupted = once(signal, "abort");
    const url = await outputs.serve(options.port);
    const retract = announce(options.state, url, await outputs.grant(OWNER, options));
    say(`Serving ${isExternal(options) ? "from PostgreSQL and S3" : options.state}. Ctrl-C stops.`);
    log(url, 1);
    await interrupted;
    retract();
  });
  // Passes under way would go on to find the database closed.
  process.exit(0);
}

/** The owner's token for any workspace. It follows from the one that a server announced, so each is stored only once. */
export async function ownersToken(announced: string, options: StateOptions): Promise<string> {
  const workspace = workspaceOf(options);
  const secret = createHmac("sha256", announced).update(workspace).digest();
  const { records, blobs } = await openStorage(options);
  return new Access(records).grant(workspace, OWNER, secret).finally(() => {
    blobs.close?.();
    return records.close();
  });
}

export async function grant(principal: string, options: StateOptions): Promise<void> {
  await print(`${await using(options, (outputs) => outputs.grant(principal, options))}\n`);
}

export function withdraw(principal: string, options: StateOptions): Promise<void> {
  return using(options, (outputs) => outputs.withdraw(principal, options));
}
