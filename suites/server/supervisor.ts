import { poll } from "../targets/clock.ts";
import { within } from "../targets/deadline.ts";
import type { Target } from "../targets/target.ts";
import type { Timeouts } from "../targets/timeouts.ts";
import type { Trouble } from "./case/retrying-transport.ts";

/** The news of an exit can come a moment after the connections drop. */
const EXIT_NEWS_MS = 100;

export interface Collapse {
  /** Such as "exited with code 1". */
  how: string;
  log?: string;
}

/** Looks after one target: finds out whether it is down, and brings it back for the other checks. */
export class Supervisor {
  /** Rises with each collapse. A case that was under way during one proves nothing. */
  collapses = 0;
  /** Why the target is gone for good. */
  lost?: string;
  private examining: Promise<unknown> = Promise.resolve();

  constructor(
    readonly target: Target,
    private readonly timeouts: Timeouts,
  ) {}

  async ready(): Promise<void> {
    await this.examining;
  }

  /** Returns how the target collapsed, to the first of the cases that met it. `since` is `collapses` at the case's start. */
  examine(since: number, trouble?: Trouble): Promise<Collapse | undefined> {
    const examined = this.examining.then(() =>
      this.collapses === since && !this.lost ? this.recover(trouble) : undefined,
    );
    this.examining = examined;
    return examined;
  }

  /** For a target whose state is in its way. Where that fails too, it is lost for this reason. */
  async startAfresh(reason: string): Promise<void> {
    const started =
      this.target.process &&
      (await this.target.restart("afresh").then(
        () => true,
        () => false,
      ));
    if (!started) this.lost = reason;
  }

  private async recover(trouble?: Trouble): Promise<Collapse | undefined> {
    const { process, canRestart } = this.target;
    const answers = !trouble || (await this.answers());
    if (process && !answers) await poll(() => process.ending, EXIT_NEWS_MS);
    const how = process?.ending ?? (trouble?.kind === "hung" ? "hung" : answers ? undefined : "stopped answering");
    if (!how) return undefined;

    const collapse = { how, log: process?.log() };
    if (answers && !process) return collapse;
    this.collapses += 1;
    if (!canRestart) this.lost = `the target ${how}, and the harness cannot restart it`;
    else await this.target.restart("crash").catch(() => this.startAfresh(`the target ${how}, and did not start again`));
    return collapse;
  }

  /** Twice, since the first may set out on a connection that is dead. */
  private async answers(): Promise<boolean> {
    const call = () => this.target.driver.call({ tool: "read_range", token: undefined, input: {} });
    return within(this.timeouts.promptlyMs, call().catch(call)).then(
      () => true,
      () => false,
    );
  }
}
