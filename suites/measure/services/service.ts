import { UsageError } from "../../../reports/usage-error.ts";
import { poll } from "../../targets/clock.ts";
import { Launched } from "../../targets/launch.ts";

const START_MS = 60_000;

/** A server on loopback that can be killed, and started again on the same data and ports. */
export class Service {
  private process?: Launched;

  constructor(
    readonly name: string,
    private readonly command: string[],
    private readonly isReady: () => Promise<boolean>,
  ) {}

  async start(): Promise<this> {
    const process = new Launched(this.command, {});
    this.process = process;
    process.ended.catch(() => {});
    const isUp = await poll(
      async () => process.ending !== undefined || (await this.isReady().catch(() => false)),
      START_MS,
    );
    if (!isUp || process.ending) throw new UsageError(`${this.name} did not start: ${process.log()}`);
    return this;
  }

  peakBytes(): number {
    return this.process?.tree.memoryBytes("VmHWM") ?? 0;
  }

  async kill(): Promise<void> {
    await this.process?.stop("SIGKILL");
  }
}
