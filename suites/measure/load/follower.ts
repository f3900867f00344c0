import { CLOSE_TRY_AGAIN } from "../../../spec/protocol.ts";
import type { Driver, StreamSocket } from "../../targets/driver.ts";
import { TargetFault } from "../bench/sample.ts";
import { subscribe } from "./ledger.ts";
import { Trail } from "./trail.ts";
import type { Victim } from "./victim.ts";

/** Follows one workspace's ledger, and after each close resumes from the last cursor that it saw. */
export class Follower {
  readonly trail = new Trail();
  subscriptions = 0;
  private socket?: StreamSocket;
  private stopped = false;

  /** With `stallMs`, it reads nothing for that long after each subscribing, so its backlog fills the buffers. */
  constructor(
    private readonly token: string,
    private stallMs: number,
  ) {}

  async run(victim: Victim): Promise<void> {
    while (!this.stopped) await victim.outlast((driver) => this.follow(driver));
  }

  catchUp(): void {
    this.stallMs = 0;
    this.socket?.resume();
  }

  stop(): void {
    this.stopped = true;
    this.socket?.close();
  }

  private async follow(driver: Driver): Promise<void> {
    const position = { token: this.token, after: this.trail.cursor };
    const { socket, closed } = await subscribe(driver, position, (event) => this.trail.add(event));
    this.socket = socket;
    this.subscriptions += 1;
    if (this.stopped) socket.close();
    if (this.stallMs > 0) socket.pause();
    const stall = setTimeout(() => socket.resume(), this.stallMs);
    const code = await closed;
    clearTimeout(stall);
    if (!this.stopped && code !== CLOSE_TRY_AGAIN) throw new TargetFault(`A stream was closed with code ${code}.`);
  }
}
