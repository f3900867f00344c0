import { randomUUID } from "node:crypto";
import { PEEK_TTL_SECONDS } from "../../spec/limits.ts";
import type { Tool } from "../../spec/protocol.ts";
import { type Envelope, INPUTS, type Input, type Result } from "../../spec/schemas/calls.ts";
import type { Metric } from "../../spec/schemas/ledger.ts";
import type { Access, Caller } from "./access.ts";
import type { Capacity } from "./capacity.ts";
import type { Ledger, Run } from "./ledger.ts";
import { parseOrRefuse, Refusal } from "./refusal.ts";
import type { Tools } from "./tools.ts";

/** Turns a call from any edge into a recorded run and its envelope. */
export class Controller {
  constructor(
    readonly access: Access,
    readonly tools: Tools,
    readonly ledger: Ledger,
    private readonly capacity: Capacity,
  ) {}

  /** Never rejects. A call that is refused before it becomes a run has a null run id. */
  async call(tool: Tool, token: string | undefined, input: unknown): Promise<Envelope> {
    try {
      const caller = this.access.authenticate(token);
      return await this.capacity.use(caller, () => this.run(caller, tool, this.validate(tool, input)));
    } catch (error) {
      return Refusal.from(error).envelope(null);
    }
  }

  validate(tool: Tool, input: unknown): Input<Tool> {
    return parseOrRefuse(INPUTS[tool], input);
  }

  async run<T extends Tool>(caller: Caller, tool: T, input: Input<T>, parent?: Run): Promise<Envelope<T>> {
    const run = this.ledger.newRun(caller, tool, parent);
    const startedAt = performance.now();
    const metrics = (): Record<string, Metric> => ({
      elapsed_wall_ms: { value: Math.round((performance.now() - startedAt) * 1000) / 1000, provenance: "measured" },
    });
    const started = this.ledger.record(run, { stage: "started" });
    // An open or a close is one write, which shares the commit of its `started`.
    const isOneWrite = tool === "open_read" || tool === "close_read";
    const performed = (isOneWrite ? Promise.resolve() : started).then(() => this.perform(caller, tool, input, run));
    const [start] = await Promise.allSettled([started, performed]);
    // If that could not be written, there is no run to end.
    if (start.status === "rejected") return Refusal.from(start.reason).envelope(null);
    try {
      const data = await performed;
      const total = tool === "read_range" ? (data as Result<"read_range">).verified_byte_length : 1;
      const progress = { completed: total, total };
      await this.ledger.record(run, { stage: "updated", progress }, { stage: "completed", metrics: metrics() });
      return { run_id: run.run_id, data };
    } catch (error) {
      return (await this.fail(run, Refusal.from(error), metrics())).envelope(run.run_id);
    }
  }

  /** Ends a run as failed, and returns the refusal that its last event has, or will have once it can be written. */
  private async fail(run: Run, refusal: Refusal, metrics: Record<string, Metric>): Promise<Refusal> {
    try {
      await this.ledger.record(run, { stage: "failed", metrics, error: { code: refusal.code } });
      return refusal;
    } catch (error) {
      const trouble = Refusal.from(error);
      this.ledger.endLater(run, { stage: "failed", metrics, error: { code: trouble.code } });
      return trouble;
    }
  }

  perform<T extends Tool>(caller: Caller, tool: T, input: Input<T>, run: Run): Promise<Result<T>> {
    const performers: { [Name in Tool]: (input: Input<Name>) => Promise<Result<Name>> } = {
      open_read: (input) => this.tools.open_read(caller, input),
      read_range: (input) => this.tools.read_range(caller, input),
      close_read: (input) => this.tools.close_read(caller, input),
      peek: (input) => this.peek(caller, input, run),
    };
    return performers[tool](input);
  }

  async peek(caller: Caller, { offset, length, ...handle }: Input<"peek">, run: Run): Promise<Result<"peek">> {
    const pins = { schema_version: 1, lease_id: randomUUID(), artifact_sha256: handle.artifact_sha256 } as const;
    const open = await this.run(caller, "open_read", { ...handle, ...pins, ttl_seconds: PEEK_TTL_SECONDS }, run);
    // An open that was `unavailable` may have taken effect.
    if ("error" in open && open.error.code === "unavailable") await this.run(caller, "close_read", pins, run);
    dataOf(open);
    const read = await this.run(caller, "read_range", { ...pins, offset, length }, run);
    const close = await this.run(caller, "close_read", pins, run);
    const data = dataOf(read);
    dataOf(close);
    return data;
  }
}

function dataOf<T extends Tool>(child: Envelope<T>): Result<T> {
  if ("error" in child) throw new Refusal(child.error.code, child.error.message);
  return child.data;
}
