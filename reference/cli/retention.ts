import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readHandleOrId } from "./input.ts";
import { type StateOptions, using } from "./server.ts";
import { print } from "./terminal.ts";

export function list(options: StateOptions): Promise<void> {
  return using(options, async (outputs, signal) => {
    for await (const output of outputs.list(options)) {
      signal.throwIfAborted();
      await print(`${JSON.stringify(output)}\n`);
    }
  });
}

export async function remove(source: string, options: StateOptions): Promise<void> {
  const { artifact_id, artifact_sha256 } = await readHandleOrId(source);
  // An output that was fetched from another server has pieces here too, and no record.
  removePieces(options.state, artifact_sha256);
  const record = await using(options, (outputs) => outputs.delete(artifact_id, options));
  removePieces(options.state, record?.artifact_sha256);
}

/** What an unfinished fetch keeps is named by the content's hash. */
function removePieces(state: string, sha256?: string): void {
  const directory = join(state, "pieces");
  if (!sha256 || !existsSync(directory)) return;
  for (const name of readdirSync(directory))
    if (name.startsWith(sha256)) rmSync(join(directory, name), { force: true });
}

export async function quota(size: { bytes: number | null } | undefined, options: StateOptions): Promise<void> {
  const usage = await using(options, async (outputs) => {
    if (size) await outputs.setQuota(size.bytes, options);
    return outputs.quota(options);
  });
  await print(`${JSON.stringify(usage)}\n`);
}
