import type { Range } from "../../../spec/judges/piece.ts";
import type { Tool } from "../../../spec/protocol.ts";
import type { Lease } from "../../server/case/caller.ts";
import { History } from "../../server/history/history.ts";
import type { Driver } from "../../targets/driver.ts";
import type { Target } from "../../targets/target.ts";
import { TargetFault } from "../bench/sample.ts";

/** One process of the target, from its start to its kill. */
interface Life {
  driver: Driver;
  killed: boolean;
}

/** A target that is killed now and then. It tells the trouble that a kill explains from any other. */
export class Victim {
  readonly kills = new History();
  private life: Life;
  private back: Promise<unknown> = Promise.resolve();

  constructor(readonly target: Target) {
    this.life = { driver: target.driver, killed: false };
  }

  async kill(): Promise<void> {
    this.life.killed = true;
    this.back = this.kills
      .during({ kind: "crash" }, () => this.target.restart("crash"))
      .then(() => {
        this.life = { driver: this.target.driver, killed: false };
      });
    await this.back;
  }

  /** Makes a call until it is answered. Each try is in the history of its lease. */
  call(lease: Lease, tool: Tool, range?: Range): Promise<void> {
    return this.outlast(async () => {
      const { reply, silence } = await lease.call(tool, range, { mayDrop: true });
      if (!reply) throw new TargetFault(`${tool} got no answer: ${silence}`);
    });
  }

  /** Does the work again on the next process, for as long as kills cut it off. */
  async outlast<Value>(work: (driver: Driver) => Promise<Value>): Promise<Value> {
    for (;;) {
      await this.back;
      const { life } = this;
      try {
        return await work(life.driver);
      } catch (error) {
        if (!life.killed) throw error;
      }
    }
  }
}
