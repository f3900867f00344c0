import type { KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { readBaseline } from "../../reports/baseline.ts";
import { clearReports } from "../../reports/clear.ts";
import { fingerprint, publicHalf } from "../../reports/dsse.ts";
import { ATTESTATION } from "../../reports/folder.ts";
import { readKey } from "../../reports/keys.ts";
import { mergeShards } from "../../reports/merge.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { requireSoundRun } from "../../reports/verify.ts";
import { deliver } from "./deliver.ts";
import { signerOf } from "./signer.ts";

interface MergeOptions {
  out: string;
  baseline?: string;
  sign?: string;
  key?: string;
}

/** The key that every shard must be signed by. A signed merge never passes over a shard's signature unchecked. */
async function keyOfShards(directories: string[], named?: string, own?: KeyObject): Promise<KeyObject | undefined> {
  if (named !== undefined) return readKey(named, "public");
  return own && directories.some((it) => existsSync(join(it, ATTESTATION))) ? publicHalf(own) : undefined;
}

/** `rangecheck merge DIR... --out DIR`. */
export async function merge(directories: string[], options: MergeOptions): Promise<number> {
  if (directories.some((directory) => resolve(directory) === resolve(options.out))) {
    throw new UsageError(`--out ${options.out} is one of the shards, which merging would overwrite.`);
  }
  const signer = await signerOf(options);
  await clearReports(options.out, signer);
  const waivers = options.baseline === undefined ? undefined : await readBaseline(options.baseline);
  const key = await keyOfShards(directories, options.key, signer?.key);
  const runs = [];
  for (const name of directories) runs.push({ name, ...(await requireSoundRun(name, key)) });
  const { report, traces } = mergeShards(
    runs.map(({ name, report, evidence }) => ({ name, report, traces: evidence })),
    waivers,
  );
  const shards = runs.map((run) => ({ manifest_sha256: run.manifestSha256, signed_by: key ? fingerprint(key) : null }));
  return deliver(options.out, report, traces, { signer: signer && { ...signer, shards } });
}
