import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Handle } from "../../../spec/schemas/calls.ts";
import type { ReadyLine } from "../../../spec/schemas/control.ts";
import { attachmentOf } from "../../cli/attachment.ts";
import { temporaryDirectory } from "../../targets/cleanup.ts";
import { Launched } from "../../targets/launch.ts";
import type { ProcessTree } from "../../targets/process-tree.ts";
import { referenceCommand } from "../../targets/reference-command.ts";
import { Target } from "../../targets/target.ts";
import { type Sample, TargetFault } from "./sample.ts";
import { timed } from "./timing.ts";

const MEMORY_POLL_MS = 20;

export interface Usage {
  ms: number;
  /** Of the command and its children together. 0 unless it was watched, which takes time from it. */
  peakBytes: number;
}

/** Runs a command from start to exit, which must be with code 0. */
export async function runWhole(
  command: string[],
  environment: Record<string, string> = {},
  watchMemory = false,
): Promise<Usage> {
  let peakBytes = 0;
  const ms = await timed(async () => {
    const run = new Launched(command, environment);
    const look = (): void => {
      peakBytes = Math.max(peakBytes, run.tree.memoryBytes("VmHWM"));
    };
    const watch = watchMemory ? setInterval(look, MEMORY_POLL_MS) : undefined;
    const code = await run.ended.finally(() => clearInterval(watch));
    if (code !== 0) throw new TargetFault(`${command.join(" ")} ${run.ending}:\n${run.log()}`);
  });
  return { ms, peakBytes };
}

export interface Fetching {
  watchMemory?: boolean;
  /** It reads in ranges, though the server offers a transfer. */
  inRanges?: boolean;
}

/** `rangecheck-ref fetch` with its default settings and no kept pieces. Its output goes when this process exits. */
export async function fetchUnchecked(
  url: string,
  { artifact: { handle }, token }: Sample,
  { watchMemory, inRanges }: Fetching = {},
): Promise<Usage & { output: string }> {
  const directory = temporaryDirectory();
  const output = join(directory.path, "output");
  const environment = {
    RANGECHECK_URL: url,
    RANGECHECK_TOKEN: token,
    RANGECHECK_ARTIFACT_ID: handle.artifact_id,
    RANGECHECK_ARTIFACT_SHA256: handle.artifact_sha256,
    RANGECHECK_BYTE_LENGTH: String(handle.byte_length),
    RANGECHECK_OUTPUT: output,
    RANGECHECK_STATE_DIR: directory.path,
  };
  const command = [...referenceCommand("fetch"), ...(inRanges ? ["--no-transfer"] : [])];
  return { ...(await runWhole(command, environment, watchMemory)), output };
}

/** Without blocking, since this process may be timing reads meanwhile. */
export async function expectSaved(output: string, { artifact_sha256 }: Handle): Promise<void> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(output), hash);
  if (hash.digest("hex") !== artifact_sha256) throw new TargetFault("The fetch saved wrong bytes.");
}

export async function fetchWhole(url: string, sample: Sample, how?: Fetching): Promise<Usage> {
  const usage = await fetchUnchecked(url, sample, how);
  await expectSaved(usage.output, sample.artifact.handle);
  return usage;
}

export interface Reference {
  target: Target;
  url: string;
  tree: ProcessTree;
}

/** Lends out a reference server on a fresh state directory. */
export async function withReference<Value>(work: (reference: Reference) => Promise<Value>): Promise<Value> {
  const target = await Target.start(attachmentOf({ command: referenceCommand("target") }), 1);
  const { url } = target.launchedAt as ReadyLine;
  return work({ target, url, tree: (target.process as Launched).tree }).finally(() => target.close());
}
