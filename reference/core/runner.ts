import type { Tool } from "../../spec/protocol.ts";
import type { Envelope, Failure, Input, Result } from "../../spec/schemas/calls.ts";
import { type Ledger, type Metrics, newRun, type Run } from "./ledger.ts";
import { Workflows } from "./peek.ts";
import { Interruption, Refusal } from "./refusal.ts";
import { type Caller, InDoubt, type Subject } from "./storage.ts";
import type { Tools } from "./tools.ts";

export type Outcome<Data> = { run_id: string; data: Data } | Failure;

/** The progress of a completed run: bytes verified, bytes sent, or one step. */
function totalOf({ tool, length = 0 }: Run, data: object): number {
  if (tool === "read_range") return (data as Result<"read_range">).verified_byte_length;
  return tool === "transfer" ? length : 1;
}

/** Does work as a run. Nothing is answered, a refusal included, before the ledger has it. */
export class Runner {
  private readonly workflows = new Workflows(this);

  constructor(
    private readonly tools: Tools,
    private readonly ledger: Ledger,
  ) {}

  run<T extends Tool>(caller: Caller, tool: T, input: Input<T>, parent?: Run): Promise<Envelope<T>> {
    const { artifact_id, lease_id, offset, length } = input as Subject;
    const run = { ...newRun(caller, tool, parent), artifact_id, lease_id, offset, length };
    const performers: { [Name in Tool]: (input: Input<Name>) => Promise<Result<Name>> } = {
      open_read: (input) => this.tools.open_read(caller, input, run),
      read_range: (input) => this.tools.read_range(caller, input, run),
      close_read: (input) => this.tools.close_read(caller, input, run),
      peek: (input) => this.workflows.peek(caller, input, run),
    };
    return this.track<Result<T>>(run, () => performers[tool](input));
  }

  async track<Data extends object>(run: Run, work: () => Promise<Data>): Promise<Outcome<Data>> {
    const startedAt = performance.now();
    const metrics = (): Metrics => ({
      elapsed_wall_ms: { value: Math.round((performance.now() - startedAt) * 1000) / 1000, provenance: "measured" },
    });
    try {
      // The `started` of an open or a close is written with its change to the lease.
      if (run.tool !== "open_read" && run.tool !== "close_read") await this.ledger.record(run);
      const data = await work();
      const total = totalOf(run, data);
      const progress = { completed: total, total };
      await this.ledger.record(run, { stage: "updated", progress }, { stage: "completed", metrics: metrics() });
      return { run_id: run.run_id, data };
    } catch (error) {
      return this.fail(run, error, metrics());
    }
  }

  /** Ends a run as failed, and answers with the code that its last event has, or will have once it can be written. */
  private async fail(run: Run, cause: unknown, metrics: Metrics): Promise<Failure> {
    let trouble = cause;
    if (cause instanceof Refusal || (run.isStarted && !(cause instanceof InDoubt))) {
      const refusal = Refusal.from(cause);
      try {
        const code = refusal instanceof Interruption ? "interrupted" : refusal.code;
        await this.ledger.record(run, { stage: "failed", metrics, error: { code } });
        return refusal.envelope(run.run_id);
      } catch (error) {
        trouble = error;
      }
    }
    const refusal = Refusal.from(trouble);
    if (run.isStarted || trouble instanceof InDoubt) {
      this.ledger.endLater(run, { stage: "failed", metrics, error: { code: refusal.code } });
    }
    return refusal.envelope(run.isStarted ? run.run_id : null);
  }
}
