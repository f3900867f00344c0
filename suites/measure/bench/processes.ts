import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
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

/** `rangecheck-ref fetch` with its default settings and no kept pieces. What it saved is checked. */
export async function fetchWhole(
  url: string,
  { artifact: { handle }, token }: Sample,
  watchMemory = false,
): Promise<Usage> {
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
  const usage = await runWhole(referenceCommand("fetch"), environment, watchMemory);
  // Without blocking, since this process may be timing reads meanwhile. The directory goes when it exits.
  const hash = createHash("sha256");
  await pipeline(createReadStream(output), hash);
  if (hash.digest("hex") !== handle.artifact_sha256) throw new TargetFault("The fetch saved wrong bytes.");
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
