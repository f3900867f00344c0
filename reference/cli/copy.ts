import { existsSync } from "node:fs";
import { join } from "node:path";
import { workspaceOf } from "../options.ts";
import { copyState } from "../storage/copy.ts";
import { openDirectory } from "../storage/directory.ts";
import { openExternal } from "../storage/external.ts";
import { print } from "./terminal.ts";

export async function copy({ state, workspace }: { state: string; workspace?: string }): Promise<void> {
  if (!existsSync(join(state, "state.sqlite"))) throw new Error(`${state} is not a state directory.`);
  const from = openDirectory(state);
  const to = await openExternal();
  const { rows, damaged } = await copyState(from, to, workspace && workspaceOf({ workspace })).finally(() => {
    to.blobs.close();
    return Promise.all([from.records.close(), to.records.close()]);
  });
  await print(`${JSON.stringify({ ...rows, damaged })}\n`);
  if (damaged.length > 0)
    throw new Error("The copy is made, but without the bytes of the artifacts that were damaged.");
}
