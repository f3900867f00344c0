import { createHash } from "node:crypto";
import { accessSync, constants, createReadStream, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Handle } from "../../spec/schemas/calls.ts";
import { checkHandle } from "../client/handle.ts";
import { downloadTo } from "../client/node/download.ts";
import { refuseExisting, removePartials } from "../client/node/save.ts";
import { type ConnectionOptions, connect } from "./connection.ts";
import { parseFields, readSmall } from "./input.ts";
import { interruptible, ProgressBar, print, say } from "./terminal.ts";

interface FetchOptions extends ConnectionOptions {
  output?: string;
  offset: number;
  length?: number;
  transfer: boolean;
  inFlight: number;
  patience?: number;
}

export async function fetchArtifact(source: string | undefined, options: FetchOptions): Promise<void> {
  const handle = checkHandle(await readHandle(source));
  const { offset, length = handle.byte_length, output = process.stdout.isTTY ? handle.artifact_id : "-" } = options;
  const whole = offset === 0 && length >= handle.byte_length;
  if (output !== "-") {
    if (whole && (await holds(output, handle))) {
      removePartials(output);
      return say(`${output} holds this artifact already.`);
    }
    refuseExisting(output);
    accessSync(dirname(output), constants.W_OK);
  }

  const bar = new ProgressBar(process.stderr);
  const settings = {
    ...(await connect(options)),
    directory: join(options.state, "pieces"),
    range: { offset, length },
    transfer: options.transfer,
    inFlight: options.inFlight,
    patienceMs: options.patience && options.patience * 1000,
    onProgress: bar.show.bind(bar),
  };
  await interruptible(async (signal) => {
    async function printAll(chunks: AsyncIterable<Uint8Array>): Promise<void> {
      bar.end();
      for await (const bytes of chunks) await print(bytes, signal);
    }
    await downloadTo(output === "-" ? printAll : output, handle, { ...settings, signal }).finally(() => bar.end());
  });
  if (output !== "-" && process.stderr.isTTY) say(`Saved ${output}.`);
}

async function readHandle(source: string | undefined): Promise<unknown> {
  if (source?.trimStart().startsWith("{")) return parseFields(source, "The handle");
  if (source !== undefined) return parseFields(await readSmall(source, "a handle"), "The handle");
  const { RANGECHECK_ARTIFACT_ID, RANGECHECK_ARTIFACT_SHA256, RANGECHECK_BYTE_LENGTH: length = "" } = process.env;
  if (!RANGECHECK_ARTIFACT_ID) throw new Error("Give a handle: a file with what `rangecheck-ref put` printed.");
  return {
    artifact_id: RANGECHECK_ARTIFACT_ID,
    artifact_sha256: RANGECHECK_ARTIFACT_SHA256,
    byte_length: /^\d+$/.test(length) ? Number(length) : length,
  };
}

/** True after a run that was killed between saving and exiting, whose rerun must succeed. */
async function holds(path: string, { artifact_sha256, byte_length }: Handle): Promise<boolean> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size !== byte_length) return false;
  const whole = createHash("sha256");
  for await (const chunk of createReadStream(path)) whole.update(chunk);
  return whole.digest("hex") === artifact_sha256;
}
