// The config with which the matrix tries the faulty hook that HOOK_FAULT names.
import { packageFile } from "../../../spec/installation.ts";
import { HUNG_MS } from "../../../spec/limits.ts";
import type { Config } from "../../cli/config.ts";
import { temporaryDirectory } from "../../targets/cleanup.ts";
import { httpDriver } from "../../targets/http-driver.ts";
import { Launched } from "../../targets/launch.ts";
import { readyLineOf } from "../../targets/ready-line.ts";
import { HOOK_FAULTS, type HookFault } from "./hook-faults.ts";

async function targetOf({ server = [], attached, announced, restartCommand }: HookFault): Promise<Config> {
  const command = [process.execPath, packageFile("dist/fixtures/mutants/bin.js"), ...server];
  if (!attached && !announced) return { command, environment: { SHARED_FOLDER: temporaryDirectory().path } };
  const container = new Launched([process.execPath, packageFile("dist/fixtures/mutants/container.js"), ...command], {
    RANGECHECK_STATE_DIR: temporaryDirectory().path,
  });
  const ready = await readyLineOf(container, HUNG_MS);
  if (announced) return { command: ["sh", "-c", 'echo "$0"; exec sleep 600', JSON.stringify(ready)] };
  return {
    url: ready.url,
    controlUrl: ready.control_url,
    restartCommand: restartCommand?.(Number(container.child.pid)),
  };
}

const fault = HOOK_FAULTS.find(({ name }) => name === process.env.HOOK_FAULT);
if (!fault) throw new Error(`There is no faulty hook named ${process.env.HOOK_FAULT}.`);

export default {
  ...(await targetOf(fault)),
  async driver(endpoint) {
    const real = await httpDriver(endpoint);
    return { ...real, ...fault.driver?.(real) };
  },
} satisfies Config as Config;
