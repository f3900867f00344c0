import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { LimitFunction } from "p-limit";
import { type Binary, bytesOf, sizeClass } from "../../fixtures/generators/binary.ts";
import {
  type Call,
  type Fault,
  isLawful,
  type Script,
  ScriptedServer,
  type Served,
  serve,
} from "../../fixtures/msw/index.ts";
import { UsageError } from "../../reports/usage-error.ts";
import { finding } from "../../spec/judges/finding.ts";
import { HUNG_MS } from "../../spec/limits.ts";
import { Inconclusive, Lacking, Overdue } from "../engine/check.ts";
import { StepLog } from "../engine/step-log.ts";
import { type TemporaryDirectory, temporaryDirectory } from "../targets/cleanup.ts";
import { type Fault as EnvironmentFault, type Injection, Refused } from "../targets/environment/fault.ts";
import { READY_FOR_LIMITS } from "../targets/environment/limits.ts";
import { showRegion } from "../targets/environment/region.ts";
import { Launched, type Variables } from "../targets/launch.ts";
import { type Damage, damage } from "./damage.ts";
import { fileAt, OutputWatch } from "./output-watch.ts";
import { firstTelling, isExact, isFaulty, type Run, showEnd, showFile } from "./run.ts";
import { stepOf } from "./steps.ts";

/** The second in which a client may lose a piece, and a margin for a client that takes all of it. */
const GRACE_MS = 1_300;
const TICK_MS = 20;
/** A client that is slower to start lets the next one begin. */
const STARTING_MS = 1_000;
/** Past this many times the artifact, further pieces are no sign of progress. */
const MOST_DOWNLOADS = 16;
/** A shell's codes for a command that it could not start. */
const NOT_STARTED = [126, 127];

export interface RunSettings {
  command: string[];
  timeScale: number;
  effort: number;
  /** The time zone and locale that the command gets. */
  region: Variables;
  /** The command has made a call in some run. */
  hasCalled?: boolean;
  /** It took up the first offer of a transfer. */
  usesTransfer?: boolean;
  /** Admits a few starting clients at a time, so that those under way are not starved. */
  starting: LimitFunction;
}

/** One case: a scripted server, a state directory and an output path, on which the client is run once or more. */
export class ClientContext {
  readonly steps = new StepLog();
  readonly server = new ScriptedServer(new Uint8Array());
  /** The end of what the client printed in its last run. */
  log = "";
  /** What opens say of transfer in the runs to come, unless their script does. */
  offersTransfer?: boolean;
  private artifact: Buffer = Buffer.alloc(0);
  private served?: Served;
  /** Damage to more than pieces may have reached what a client builds requests from, such as a saved lease id. */
  private garbled = false;
  private readonly directory = temporaryDirectory();
  private readonly state = join(this.directory.path, "state");
  private outputDirectory?: TemporaryDirectory;
  /** The fault that the run under way is to meet from its first call on. */
  private fault?: EnvironmentFault;
  private injected?: Promise<Injection>;

  constructor(
    private readonly settings: RunSettings,
    /** No other case is running. */
    readonly alone: boolean,
    private readonly signal: AbortSignal,
  ) {}

  private get outputs(): string {
    return join((this.outputDirectory ?? this.directory).path, "out");
  }

  private get output(): string {
    return join(this.outputs, "artifact.bin");
  }

  putOutputIn(folder?: string): void {
    this.outputDirectory = temporaryDirectory(folder);
    this.steps.add("put the output on another file system than the state directory");
  }

  /** Stretches a wait by --time-scale. What the spec allows a client is never shortened. */
  stretched(ms: number): number {
    return ms * Math.max(this.settings.timeScale, 1);
  }

  get graceMs(): number {
    return this.stretched(GRACE_MS);
  }

  /** Has a fault wait until the client is held to have kept the pieces before it. */
  afterLull(fault: Fault): Fault {
    return { ...fault, lullMs: this.graceMs + TICK_MS };
  }

  /** Serves these contents from now on, under the case's one artifact id. */
  offer(binary: Binary): void {
    this.artifact = bytesOf(binary);
    this.server.replace(this.artifact);
    this.steps.add(`serve ${binary.size} bytes of ${binary.texture ?? "noise"}`);
    this.steps.reach("size", sizeClass(binary.size));
    this.steps.reach("texture", binary.texture ?? "noise");
  }

  /** Runs the client to its end, or kills it once `killWhen` holds. Every run is held to the rules that always apply. */
  async run(given: Script = {}, killWhen?: (calls: Call[]) => boolean, hungMs: number = HUNG_MS): Promise<Run> {
    const script = { transfer: this.offersTransfer, ...given };
    this.served ??= await serve(this.server);
    for (const path of [this.state, this.outputs]) mkdirSync(path, { recursive: true });
    rmSync(this.output, { recursive: true, force: true });
    this.server.play(script);
    const { artifact, server } = this;
    const watch = new OutputWatch(this.output, artifact);
    let client: Launched | undefined;
    try {
      client = await this.settings.starting(() => this.start());
      const startedAt = server.calls[0]?.askedAt ?? performance.now();
      const cause = await this.attend(client, this.stretched(hungMs), killWhen);
      const endedAt = performance.now();
      await client.stop("SIGKILL");
      const code = await client.ended;
      const killed = cause !== "ended" && code === null;
      const ending = killed ? "was killed" : String(client.ending);
      const { changedInPlace } = watch;
      const output = fileAt(this.output);
      const run = { calls: server.calls, artifact, code, killed, ending, startedAt, endedAt, output, changedInPlace };
      this.log = client.log().replaceAll(server.token, "[token]");
      if (run.calls.length === 0 && NOT_STARTED.includes(code ?? 0))
        throw new UsageError(`The command could not be started: it ${ending}.\n${this.log}`);
      this.review(run, script, watch.glimpse);
      if (cause !== "hung") return run;
      throw new Overdue({
        requirement: script.faults?.some(({ kind }) => !isLawful(kind)) ? "client.output" : "client.finishes",
        message: "the client hung",
        expected: "exit 0 or 1",
        actual: `no progress in ${this.stretched(hungMs) / 1000} s`,
      });
    } finally {
      watch.stop();
      if (!client?.ending) await client?.stop("SIGKILL");
    }
  }

  /** The fault begins once the client has made a call, so that its runtime has started. */
  async runUnder(fault: EnvironmentFault): Promise<Run> {
    this.fault = fault;
    try {
      const run = await this.run();
      await this.injected;
      return run;
    } catch (error) {
      throw error instanceof Refused ? new Lacking(error.message) : error;
    } finally {
      this.fault = this.injected = undefined;
    }
  }

  /** Runs the client against a fault that does not pass, and kills it if it is still going `ms` after meeting that. */
  endure(fault: Fault, ms: number): Promise<Run> {
    return this.run(
      { faults: [fault] },
      (calls) => performance.now() > (firstTelling(calls)?.answeredAt ?? Infinity) + this.stretched(ms),
      HUNG_MS + ms,
    );
  }

  /** Leaves a read unanswered, and kills the client once it is held to have kept what it got. */
  async interrupt(silence: Omit<Fault, "kind">, ...faults: Fault[]): Promise<Run> {
    const run = await this.run(
      { faults: [...faults, { ...silence, kind: "silence" }] },
      (calls) =>
        calls.some(({ fault }) => fault === "silence") &&
        performance.now() >
          Math.max(...calls.map(({ answeredAt, lead }) => answeredAt ?? lead?.sentAt ?? 0)) + this.graceMs,
    );
    if (run.killed) this.steps.reach("client", "killed midway");
    return run;
  }

  /** Tells what was hit: pieces alone, or anything. */
  damage(kind: Damage, from: number): "pieces" | "anything" {
    const hit = damage(this.directory.path, kind, this.artifact, from);
    if (!hit) throw new Inconclusive("the client kept nothing that could be damaged");
    this.steps.add(`damage ${hit === "pieces" ? "the kept pieces" : "what the client kept"}: ${kind}`);
    this.steps.reach("damage to kept state", kind);
    this.garbled ||= hit === "anything";
    return hit;
  }

  /** Empties the state directory. */
  forget(): void {
    for (const path of [this.state, this.outputs]) rmSync(path, { recursive: true, force: true });
    this.steps.add("empty the state directory");
  }

  close(): void {
    this.served?.close();
    this.directory.remove();
    this.outputDirectory?.remove();
  }

  /** Resolves at the client's first call. */
  private async start(): Promise<Launched> {
    this.signal.throwIfAborted();
    const { handle, token } = this.server;
    const client = new Launched(this.settings.command, {
      ...this.settings.region,
      ...(this.fault && READY_FOR_LIMITS),
      RANGECHECK_URL: this.served?.url ?? "",
      RANGECHECK_TOKEN: token,
      RANGECHECK_ARTIFACT_ID: handle.artifact_id,
      RANGECHECK_ARTIFACT_SHA256: handle.artifact_sha256,
      RANGECHECK_BYTE_LENGTH: String(handle.byte_length),
      RANGECHECK_OUTPUT: this.output,
      RANGECHECK_STATE_DIR: this.state,
    });
    client.child.stdin?.destroy();
    this.server.beforeAnswer = async () => {
      this.injected ??= this.fault?.inject({ process: client });
      await this.injected?.catch(() => {});
    };
    const called = new Promise((resolve) => Object.assign(this.server, { onCall: resolve }));
    await Promise.race([called, client.ended, delay(STARTING_MS, undefined, { ref: false })]);
    return client;
  }

  private async attend(
    client: Launched,
    hungMs: number,
    killWhen?: (calls: Call[]) => boolean,
  ): Promise<"ended" | "due" | "hung"> {
    const { server } = this;
    let progressAt = performance.now();
    while (!client.ending) {
      this.signal.throwIfAborted();
      if (killWhen?.(server.calls)) return "due";
      if (server.sent <= MOST_DOWNLOADS * this.artifact.length) progressAt = Math.max(progressAt, server.lastPieceAt);
      if (performance.now() > progressAt + hungMs) return "hung";
      await Promise.race([client.ended, delay(TICK_MS)]);
    }
    return "ended";
  }

  private review(run: Run, { dialect = "plain", transfer }: Script, glimpse?: Buffer): void {
    const { steps } = this;
    this.settings.hasCalled ||= run.calls.length > 0;
    if (transfer) this.settings.usesTransfer ??= run.calls.some(({ tool }) => tool === "transfer");
    const manner = `${transfer ? ", with transfer on offer" : ""}${dialect === "plain" ? "" : `, with answers: ${dialect}`}${this.fault ? `; from its first call on, ${this.fault.description}` : ""}`;
    steps.add(`run the client in ${showRegion(this.settings.region)}${manner}`);
    steps.reach("answers", dialect);
    steps.reach("transfer", transfer ? "offered" : "not offered");
    for (const call of run.calls) {
      const step = stepOf(call);
      steps.add(step);
      if (call.fault && (call.answer || isFaulty(call)))
        steps.reach(call.tool === "transfer" ? "fault in a transfer" : "fault", call.fault);
      if (call.unlawful && !this.garbled) {
        const unlawful = finding("client.lawful-requests", "a request is unlawful", "a lawful request", call.unlawful);
        steps.report([unlawful], step);
      }
    }
    steps.add(showEnd(run));
    steps.reach("client", run.ending);

    // The system may end a process at a limit by a signal, which a shell around it reports as a code above 128.
    const killed = run.killed || (this.fault !== undefined && (run.code ?? Infinity) > 128);
    const left = killed && !isExact(run) ? run.output : undefined;
    // A wrong file that stays as it first appeared is a wrong output, not a partial one.
    const partial = left ?? (glimpse && !run.output?.equals(glimpse) ? glimpse : undefined);
    if (partial) {
      const message = left ? "a kill left a partial file" : "a partial file was at the output path while it ran";
      steps.report([
        finding("client.no-partial-file", message, "no file, or the artifact", showFile(partial, run.artifact)),
      ]);
    }
    if (!killed && !(run.code === 0 ? isExact(run) : run.code === 1 && !run.output)) {
      const expected = "exit 0 with the artifact, or exit 1 with no file";
      steps.report([
        finding("client.output", "the client's exit and its output do not agree with the spec", expected, showEnd(run)),
      ]);
    }
  }
}
