import { type ChildProcess, spawn } from "node:child_process";
import { UsageError } from "../../reports/usage-error.ts";
import { undoneOnExit } from "./cleanup.ts";
import { poll } from "./clock.ts";
import { ProcessTree } from "./process-tree.ts";
import { shortageIn } from "./shortage.ts";

const LOG_CHARACTERS = 4_000;
const LOG_LINES = 25;

const KILL_WAIT_MS = 5_000;

/** Variables to lay over this process's own. One that is undefined is taken away. */
export type Variables = Record<string, string | undefined>;

/** What is different about one start of a command. */
export interface Launch {
  /** The start of a command line that runs the rest. */
  wrapper?: string[];
  environment?: Variables;
}

/** A command in a process group of its own, which does not outlive this process. */
export class Launched {
  readonly tree: ProcessTree;
  /** How it ended, such as "exited with code 1". */
  ending?: string;
  /** Resolves with the exit code, or null after a signal. Rejects if the command could not be started. */
  readonly ended: Promise<number | null>;
  readonly child: ChildProcess;
  private output = "";
  private readonly kill: () => void;

  constructor([program = "", ...args]: string[], environment: Variables) {
    const env = { ...process.env, ...environment };
    this.child = spawn(program, args, { env, detached: true, stdio: ["pipe", "pipe", "pipe"] });
    this.tree = new ProcessTree(this.child.pid ?? Number.NaN);
    this.kill = undoneOnExit(() => this.tree.endNow(), this.child.pid ? { session: this.child.pid } : undefined);
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.setEncoding("utf8").on("data", (text: string) => {
        this.output = (this.output + text).slice(-LOG_CHARACTERS);
      });
    }
    this.ended = new Promise((resolve, reject) => {
      this.child.once("error", (error) => {
        this.ending = "could not be started";
        reject(shortageIn(error) ?? new UsageError(`The command "${program}" could not be started: ${error.message}`));
      });
      this.child.once("exit", (code, signal) => {
        this.ending = signal ? `was ended by ${signal}` : `exited with code ${code}`;
        resolve(code);
      });
    });
  }

  /** The end of what it printed. */
  log(): string {
    return this.output.trimEnd().split("\n").slice(-LOG_LINES).join("\n");
  }

  /** Sends the signal at once, and resolves when the whole tree is gone. What outlasts `graceMs` is killed. */
  async stop(signal: "SIGTERM" | "SIGKILL", graceMs = KILL_WAIT_MS): Promise<void> {
    const gone = (): boolean => this.ending !== undefined && this.tree.running().length === 0;
    this.tree.signal(signal);
    this.tree.signal("SIGCONT");
    await poll(gone, graceMs);
    this.kill();
    await poll(gone, KILL_WAIT_MS);
    for (const stream of this.child.stdio) stream?.destroy();
  }
}
