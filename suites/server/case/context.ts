import { randomUUID } from "node:crypto";
import { type Binary, LARGE_BYTES } from "../../../fixtures/generators/binary.ts";
import type { Fields } from "../../../spec/judges/finding.ts";
import type { Actor } from "../../../spec/judges/history.ts";
import { MAX_TTL_SECONDS } from "../../../spec/limits.ts";
import type { Tool } from "../../../spec/protocol.ts";
import type { Profile, RequirementId } from "../../../spec/requirements.ts";
import type { Trace } from "../../../spec/schemas/evidence.ts";
import type { Observations } from "../../../spec/schemas/report.ts";
import { Lacking, Late, Violation } from "../../engine/check.ts";
import { StepLog } from "../../engine/step-log.ts";
import { now, sleepUntil } from "../../targets/clock.ts";
import { TimedOut, within } from "../../targets/deadline.ts";
import type { Target } from "../../targets/target.ts";
import type { Timeouts } from "../../targets/timeouts.ts";
import { LeakFinder } from "../history/leaks.ts";
import { reconcile } from "../history/reconcile.ts";
import { Recorder } from "../history/recorder.ts";
import type { Listing, McpOffer } from "../mcp-contact.ts";
import type { Artifact } from "./artifact.ts";
import { Caller } from "./caller.ts";
import { Callers } from "./callers.ts";
import { WrongAnswer } from "./expect.ts";
import type { Lease } from "./lease.ts";
import { restart } from "./restart.ts";
import { type Retries, RetryingTransport } from "./retrying-transport.ts";
import { Stream } from "./stream.ts";

/** What first contact found of the target's hooks. */
export interface HookTrust {
  /** Why the declared `hold` is not used. */
  holdFault?: string;
  /** Why a pass that rests on the hook is on trust. */
  holdUnseen?: string;
  tamperUnseen?: string;
}

/** What all cases of a run share. */
export interface RunSettings {
  profiles: Profile[];
  effort: number;
  timeouts: Timeouts;
  maxArtifactBytes: number;
  resources: Observations["resources"];
  /** False once the ledger has been found not to answer at all. */
  ledgerAnswers: boolean;
  /** Knows the tokens of every case, any of which the target's log may show. */
  leaks: LeakFinder;
  mcp?: McpOffer;
  retries: Retries;
  hooks: HookTrust;
  isNewRunId(runId: string, of: Target): boolean;
}

export interface Owned {
  owner: Caller;
  artifact: Artifact;
}

/** All that one case of a server check acts on: its own workspaces, principals and artifacts on one target. */
export class CaseContext {
  readonly steps = new StepLog();
  readonly callers = new Callers();
  readonly leaks = new LeakFinder();
  readonly recorder = new Recorder(this);
  readonly transport: RetryingTransport;
  readonly timeouts: Timeouts;
  /** Stretches what a case must fit its calls into. It grows each time that the case is tried again. */
  readonly leeway: number;
  /** The case may have left the target's state unfit for others. */
  spoiled = false;
  /** Set where the target did not come back from a restart. */
  lost?: Error;
  private readonly undos: (() => unknown)[] = [];
  private readonly ledgers = new Map<string, Fields[]>();
  private traced?: Promise<Trace>;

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
  }

  /** Whether checks of the other profiles should look at the ledger too. */
  get hasLedger(): boolean {
    return (
      this.settings.profiles.includes("ledger") && this.settings.ledgerAnswers && this.target.driver.page !== undefined
    );
  }

  /** Whether passes can be held where the spec says. */
  get canHold(): boolean {
    return this.target.driver.hold !== undefined && !this.settings.hooks.holdFault;
  }

  get hasPeek(): boolean {
    return this.hasLedger && this.target.driver.tools?.includes("peek") !== false;
  }

  /** What `tools/list` gave in this case's revision of MCP. */
  get listing(): Listing | undefined {
    return this.settings.mcp?.get(this.revision);
  }

  /** How a step says which revision of MCP it used. */
  get inRevision(): string {
    return this.revision ? ` (MCP ${this.revision})` : "";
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

  /** Grants access. By default that is to a new principal in a new workspace. */
  async grant(
    { workspace = randomUUID(), principal = randomUUID() }: Partial<Actor> = {},
    name?: string,
  ): Promise<Caller> {
    const token = await this.transport.control("granting access", () => this.target.driver.grant(workspace, principal));
    const actor = { workspace, principal };
    const caller = new Caller(
      this,
      name ?? this.callers.nameOf(actor),
      workspace,
      principal,
      token,
      this.target,
      actor,
    );
    this.callers.add(caller);
    for (const { tokens } of [this.leaks, this.settings.leaks]) tokens.add(token);
    return caller;
  }

  async retained(binary: Binary): Promise<Owned> {
    const owner = await this.grant();
    return { owner, artifact: await owner.retain(binary) };
  }

  async leased(binary: Binary, ttlSeconds?: number): Promise<Owned & { lease: Lease }> {
    const { owner, artifact } = await this.retained(binary);
    return { owner, artifact, lease: await owner.open(artifact, ttlSeconds) };
  }

  /** Someone who may read the workspace's ledger. */
  async readerOf(workspace: string): Promise<Caller> {
    return this.callers.grantedIn(workspace) ?? this.grant({ workspace });
  }

  /** New controllers, by the `recreate` capability, or else by a restart. */
  async recreate(): Promise<void> {
    const { driver, canRestart } = this.target;
    if (!driver.recreate && !canRestart)
      throw new Lacking("add the `recreate` capability, or let the harness restart the target");
    if (driver.recreate) {
      await this.transport.control("recreating the controllers", async () => driver.recreate?.());
      this.steps.add("recreate the controllers");
      this.steps.trust(
        "the harness cannot see that `recreate` drops what the server remembers: let it restart the target",
      );
    } else await this.restart("restart");
    this.recorder.deliveries.push({ kind: "recreated", how: driver.recreate ? "recreate" : "restart" });
  }

  restart(how: "restart" | "crash"): Promise<void> {
    return restart(this, how);
  }

  async replica(): Promise<Target> {
    const replica = await this.target.replica();
    this.defer(() => replica.close());
    this.steps.add("start a replica on the same state directory");
    if (replica.launchedAt?.url === this.target.launchedAt?.url)
      this.steps.trust("the harness has only one URL for the replicas, so it cannot see that two processes answer");
    return replica;
  }

  /** Lets the case damage contents that other cases have too. The target's state is discarded afterwards. */
  spoil(): void {
    if (!this.target.process)
      throw new Lacking("the harness cannot discard the state of a target that it did not launch");
    this.spoiled = true;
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
      if (!requirement) throw error;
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

  /** Reads a workspace's ledger for the last time in this case, and reconciles it. Make no call there afterwards. */
  async finalLedger(workspace: string): Promise<Fields[]> {
    const events = this.ledgers.get(workspace) ?? (await reconcile(this, workspace));
    this.ledgers.set(workspace, events);
    return events;
  }

  async reconcile(): Promise<void> {
    for (const workspace of this.callers.workspaces) await this.finalLedger(workspace);
  }

  /** What the case saw, with each reconciled ledger as a stream gives it too. */
  trace(): Promise<Trace> {
    const streamed = async (workspace: string, rest: Fields[]): Promise<Fields[] | null> => {
      const stream = await Stream.open(await this.readerOf(workspace));
      await stream.until(() => stream.has(rest.at(-1)), this.timeouts.promptlyMs).finally(() => stream.close());
      // The target's state may have been discarded since the case, and its token with it.
      return stream.ready || stream.events.length > 0 ? stream.events : null;
    };
    const collect = async (): Promise<Trace> => {
      const ledgers = [...this.ledgers].map(async ([workspace, rest]) => ({
        rest,
        stream: await streamed(workspace, rest).catch(() => null),
      }));
      const trace = { deliveries: this.recorder.deliveries, ledgers: await Promise.all(ledgers) };
      return JSON.parse(this.leaks.withoutTokens(JSON.stringify(trace)));
    };
    this.traced ??= collect();
    return this.traced;
  }
}
