import { plain } from "../../reports/text.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { HUNG_MS } from "../../spec/limits.ts";
import type { ReadyLine } from "../../spec/schemas/control.ts";
import { type TemporaryDirectory, temporaryDirectory } from "./cleanup.ts";
import { poll } from "./clock.ts";
import { within } from "./deadline.ts";
import { type Driver, DriverFault } from "./driver.ts";
import { READY_FOR_LIMITS } from "./environment/limits.ts";
import { OTHER_LOCALE, OTHER_ZONE } from "./environment/region.ts";
import { type Launch, Launched, type Variables } from "./launch.ts";
import { readyLineOf, withLog } from "./ready-line.ts";
import { answers, restartByCommand } from "./restart-command.ts";
import { shortageIn } from "./shortage.ts";

const RESTART_GRACE_MS = 10_000;
const CLOSE_GRACE_MS = 2_000;

const OUTLIVING_MS = 1_000;

/** What the harness knows of the stop in a restart. One that was merely `seen` may have been abrupt or not. */
export type Stop = "by signal" | "seen" | "graceful" | "unseen" | "none";

/** Where the target is, and how to speak to it. */
export interface Attachment {
  /** The command to launch. It prints the ready line. */
  command?: string[];
  environment?: Record<string, string>;
  /** Where a target that is already running listens. */
  endpoint?: ReadyLine;
  restartCommand?: string;
  /** How the report names the way in, such as "http". */
  transport: string;
  /** Called after each start of a launched command. It gets no endpoint where there is neither command nor URL. */
  connect(endpoint: ReadyLine | undefined): Promise<Driver>;
}

/** How a launched target is started again, where that is not the usual way. */
export interface Relaunch extends Launch {
  /** Runs while no process of the target does. */
  meanwhile?(): unknown;
}

/** One running instance of the implementation. */
export class Target {
  driver!: Driver;
  process?: Launched;
  /** Where a launched target said that it listens. */
  launchedAt?: ReadyLine;
  private ownState?: TemporaryDirectory;
  private exitedAtStart = false;

  private constructor(
    private readonly attachment: Attachment,
    private readonly timeScale: number,
    /** The time zone and locale that its command gets. */
    readonly region: Variables,
    private readonly sharedState?: TemporaryDirectory,
  ) {}

  /** A command that exits in the other locale, which may not be installed, gets the machine's own. */
  static async start(attachment: Attachment, timeScale: number): Promise<Target> {
    const target = new Target(attachment, timeScale, { ...OTHER_ZONE, ...OTHER_LOCALE });
    return target.started().catch((error) => {
      if (!target.exitedAtStart) throw error;
      return new Target(attachment, timeScale, OTHER_ZONE).started();
    });
  }

  get stateDirectory(): string {
    return (this.sharedState ?? this.ownState)?.path ?? "";
  }

  get canRestart(): boolean {
    return Boolean(this.process ?? this.attachment.restartCommand ?? this.driver.restart);
  }

  /** Stands for what it has stored: the same for its replicas, and another once it has started afresh. */
  get state(): object {
    return this.sharedState ?? this.ownState ?? this;
  }

  /** Another process on a state directory of its own. */
  copy(launch?: Launch): Promise<Target> {
    return new Target(this.attachment, this.timeScale, this.region).started(launch);
  }

  /** Another process on this one's state directory. */
  replica(): Promise<Target> {
    return new Target(this.attachment, this.timeScale, this.region, this.ownState).started();
  }

  /** A launched target gets its signal before this first yields. `afresh` also empties its state directory. */
  async restart(how: "restart" | "crash" | "afresh", relaunch: Relaunch = {}): Promise<Stop> {
    const { endpoint, restartCommand } = this.attachment;
    if (this.process) {
      const stopped = this.process.stop(how === "crash" ? "SIGKILL" : "SIGTERM", RESTART_GRACE_MS * this.timeScale);
      await Promise.all([stopped, this.closeDriver()]);
      const { url } = this.launchedAt ?? {};
      // A command may only start the server, or speak for one that runs elsewhere.
      const gone = !url || (await poll(async () => !(await answers(url)), OUTLIVING_MS));
      if (how === "afresh") await this.discardState();
      await relaunch.meanwhile?.();
      await this.bringUp(relaunch);
      return gone ? "by signal" : "none";
    }
    if (restartCommand && endpoint) {
      const { graceful } = await restartByCommand(restartCommand, endpoint, HUNG_MS * this.timeScale);
      return graceful ? "graceful" : "seen";
    }
    await within(HUNG_MS * this.timeScale, this.driver.restart?.(how === "crash" ? "crash" : "restart"));
    return "unseen";
  }

  async close(): Promise<void> {
    await this.closeDriver();
    await this.process?.stop("SIGTERM", CLOSE_GRACE_MS * this.timeScale);
    await this.discardState();
  }

  private async started(launch?: Launch): Promise<this> {
    try {
      await this.bringUp(launch);
      return this;
    } catch (error) {
      this.exitedAtStart = !this.launchedAt && typeof this.process?.child.exitCode === "number";
      await this.close();
      throw error;
    }
  }

  private async closeDriver(): Promise<void> {
    await within(CLOSE_GRACE_MS * this.timeScale, this.driver?.close?.()).catch((error) => {
      if (error instanceof DriverFault) console.error(plain(`rangecheck: ${error.message}`));
    });
  }

  private async discardState(): Promise<void> {
    const state = this.ownState;
    this.ownState = undefined;
    await state?.removeInParallel();
  }

  private async bringUp(launch: Launch = {}): Promise<void> {
    const { command, environment, connect } = this.attachment;
    const limitMs = HUNG_MS * this.timeScale;
    let { endpoint } = this.attachment;
    if (command) {
      if (!this.sharedState) this.ownState ??= temporaryDirectory();
      this.process = new Launched([...(launch.wrapper ?? []), ...command], {
        ...READY_FOR_LIMITS,
        ...this.region,
        ...environment,
        ...launch.environment,
        RANGECHECK_STATE_DIR: this.stateDirectory,
      });
      endpoint = await readyLineOf(this.process, limitMs);
      this.launchedAt = endpoint;
    }
    try {
      this.driver = await within(limitMs, connect(endpoint));
    } catch (error) {
      if (shortageIn(error)) throw shortageIn(error);
      const message = `The target${endpoint ? ` at ${endpoint.control_url}` : ""} could not be attached: ${(error as Error).message}`;
      throw new UsageError(this.process ? withLog(message, this.process.log()) : message);
    }
  }
}
