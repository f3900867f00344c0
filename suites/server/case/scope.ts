import { LARGE_BYTES } from "../../../fixtures/generators/binary.ts";
import { MAX_TTL_SECONDS } from "../../../spec/limits.ts";
import type { Tool } from "../../../spec/protocol.ts";
import type { Profile, RequirementId } from "../../../spec/requirements.ts";
import { Late, Violation } from "../../engine/check.ts";
import { StepLog } from "../../engine/step-log.ts";
import { now, sleepUntil } from "../../targets/clock.ts";
import { TimedOut, within } from "../../targets/deadline.ts";
import type { Target } from "../../targets/target.ts";
import type { Timeouts } from "../../targets/timeouts.ts";
import { History } from "../history/history.ts";
import { LeakFinder } from "../history/leaks.ts";
import type { SetUp } from "../history/operations.ts";
import { Recorder } from "../history/recorder.ts";
import { Callers } from "./callers.ts";
import { WrongAnswer } from "./expect.ts";
import { RetryingTransport } from "./retrying-transport.ts";
import type { RunSettings } from "./settings.ts";

/** What the callers, artifacts and streams of one case share. It knows none of them. */
export class CaseScope {
  /** By the wall clock, as the times of files are. */
  readonly beganAt = Date.now();
  readonly steps = new StepLog();
  readonly history = new History();
  readonly callers = new Callers();
  readonly leaks = new LeakFinder();
  readonly recorder: Recorder;
  readonly transport: RetryingTransport;
  readonly timeouts: Timeouts;
  /** Stretches what a case must fit its calls into. It grows each time that the case is tried again. */
  readonly leeway: number;
  /** The case may have left the target's state unfit for others. */
  spoiled = false;
  /** Set where the target did not come back from a restart. */
  lost?: Error;
  private readonly undos: (() => unknown)[] = [];

  constructor(
    readonly target: Target,
    readonly settings: RunSettings,
    readonly signal: AbortSignal,
    round: number,
    readonly revision?: string,
  ) {
    this.leeway = settings.timeouts.scale * round;
    this.timeouts = settings.timeouts;
    this.transport = new RetryingTransport(settings.timeouts, signal, settings.retries);
    this.recorder = new Recorder(this);
  }

  /** Whether checks of the other profiles should look at the ledger too. */
  get hasLedger(): boolean {
    return this.claims("ledger") && this.settings.ledgerAnswers && this.target.driver.page !== undefined;
  }

  /** Whether passes can be held where the spec says. */
  get canHold(): boolean {
    return this.target.driver.hold !== undefined && !this.settings.hooks.holdFault;
  }

  claims(profile: Profile): boolean {
    return this.settings.profiles.includes(profile);
  }

  get hasTransfer(): boolean {
    return this.claims("transfer") && this.target.driver.transfer !== undefined;
  }

  get hasRetention(): boolean {
    return this.claims("retention") && this.target.driver.deleteArtifact !== undefined;
  }

  get hasPeek(): boolean {
    return this.hasLedger && this.target.driver.tools?.includes("peek") !== false;
  }

  get largeBytes(): number {
    return Math.min(LARGE_BYTES, this.settings.maxArtifactBytes);
  }

  /** For checks of every call: a target that does not claim `peek` gets a read in its place. */
  offered(tool: Tool): Tool {
    return tool === "peek" && !this.hasPeek ? "read_range" : tool;
  }

  /** A short lifetime, stretched for a slow target. */
  ttl(seconds: number): number {
    return Math.min(Math.ceil(seconds * this.leeway), MAX_TTL_SECONDS);
  }

  /** Makes a control call, and records each try of it. */
  setUp<Value>(what: string, about: SetUp, send: () => Promise<Value>): Promise<Value> {
    return this.transport.control(what, () => this.history.during(about, send));
  }

  sleep(ms: number): Promise<void> {
    return sleepUntil(now() + ms, this.signal);
  }

  async waitUntil(time: number, what: string): Promise<void> {
    await sleepUntil(time, this.signal);
    this.steps.add(`wait until ${what}`);
  }

  async promptly<Value>(what: string, work: Promise<Value>): Promise<Value> {
    try {
      return await within(this.timeouts.promptlyMs, work);
    } catch (error) {
      if (!(error instanceof TimedOut)) throw error;
      throw new Late({ message: `${what} was not answered promptly`, expected: "an answer", actual: error.message });
    }
  }

  /** A violation in this work fails the requirement that it names, and the case goes on. */
  async apart(work: Promise<unknown>): Promise<void> {
    await work.catch((error) => {
      const requirement = error instanceof Violation && !(error instanceof Late) && error.breach.requirement;
      if (!requirement || this.transport.hasAbandoned) throw error;
      this.steps.report([{ ...error.breach, requirement }], error instanceof WrongAnswer ? error.culprit : undefined);
    });
  }

  /** The same for one expectation among many, so that one fault does not hide the next. */
  goOnAfter(requirement: RequirementId, expectation: () => void): void {
    try {
      expectation();
    } catch (error) {
      // Silence may mean that the target is down, and then every further call would be blamed too.
      if (!(error instanceof WrongAnswer) || this.transport.trouble) throw error;
      this.steps.report([{ ...error.breach, requirement }], error.culprit);
    }
  }

  /** For work that is awaited later, or not at all if the case stops before that. */
  background<Value>(work: Promise<Value>): Promise<Value> {
    work.catch(() => {});
    return work;
  }

  /** Runs when the case ends, however it ends, latest first. */
  defer(undo: () => unknown): void {
    this.undos.push(undo);
  }

  async tidy(): Promise<void> {
    this.recorder.ended = true;
    for (let undo = this.undos.pop(); undo; undo = this.undos.pop()) await undo();
    await this.transport.settled();
  }
}
