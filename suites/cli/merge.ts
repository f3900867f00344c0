import { resolve } from "node:path";
import { readBaseline } from "../../reports/baseline.ts";
import { clearReports } from "../../reports/clear.ts";
import { mergeShards, type Shard } from "../../reports/merge.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { requireSoundRun } from "../../reports/verify.ts";
import { deliver } from "./deliver.ts";

/** `rangecheck merge DIR... --out DIR`. */
export async function merge(directories: string[], options: { out: string; baseline?: string }): Promise<number> {
  if (directories.some((directory) => resolve(directory) === resolve(options.out))) {
    throw new UsageError(`--out ${options.out} is one of the shards, which merging would overwrite.`);
  }
  await clearReports(options.out);
  const waivers = options.baseline === undefined ? undefined : await readBaseline(options.baseline);
  const shards: Shard[] = [];
  for (const name of directories) {
    const { report, evidence } = await requireSoundRun(name);
    shards.push({ name, report, traces: evidence });
  }
  const { report, traces } = mergeShards(shards, waivers);
  return deliver(options.out, report, traces);
}
