import { randomUUID } from "node:crypto";
import type { ErrorCode, RunTool } from "../../spec/protocol.ts";
import type { LedgerEvent, Metric, Page } from "../../spec/schemas/ledger.ts";
import type { Abandoned, Caller, EventQuery, NewEvent, Records, Subject } from "./storage.ts";

export interface Run extends Subject {
  workspace: string;
  run_id: string;
  parent_run_id: string | null;
  tool: RunTool;
  principal: string;
  /** The host's own id for the principal. */
  principal_name?: string;
  /** The tool that was called, where the protocol does not have it. */
  tool_name?: string;
  /** Whether its `started` is stored. */
  isStarted?: boolean;
}

export type Metrics = { elapsed_wall_ms: Metric };
export type Stage =
  | { stage: "started" }
  | { stage: "updated"; progress: { completed: number; total: number } }
  | { stage: "completed"; metrics: Metrics }
  | { stage: "failed"; metrics: Metrics; error: { code: ErrorCode | "interrupted" } };

const RETRY_MS = 250;
const INTERRUPTED: Stage = {
  stage: "failed",
  metrics: { elapsed_wall_ms: { value: null, provenance: "unavailable" } },
  error: { code: "interrupted" },
};

/** A version 7 UUID. Ids in time order keep writes to the index of runs together, however large it grows. */
function timeOrderedUuid(): string {
  const time = Date.now().toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

export function newRun({ workspace, principal, host }: Caller, tool: RunTool, parent?: Run): Run {
  const parent_run_id = parent?.run_id ?? null;
  return { workspace, run_id: timeOrderedUuid(), parent_run_id, tool, principal, principal_name: host?.name };
}

export function eventOf(run: Omit<Run, "workspace">, stage: Stage): NewEvent {
  const { run_id, parent_run_id, tool, principal, principal_name, tool_name } = run;
  const common = { event_id: randomUUID(), run_id, parent_run_id, tool, principal, principal_name, tool_name };
  const { artifact_id, lease_id, offset, length } = run;
  const subject = ("metrics" in stage || tool === "transfer") && { artifact_id, lease_id, offset, length };
  return Object.assign(common, { recorded_at: new Date().toISOString() }, subject, stage);
}

/** Each workspace's events. */
export class Ledger {
  /** Last events that could not be written, in order, under the id of their outermost run. */
  private readonly unwritten = new Map<string, { workspace: string; events: NewEvent[] }>();

  constructor(private readonly records: Records) {}

  /** Writes the stages, after the run's `started` if that is not stored yet. */
  async record(run: Run, ...stages: Stage[]): Promise<void> {
    // A workflow must not end before its children.
    if (this.unwritten.has(run.run_id)) await this.writeUnwritten(run.run_id);
    const events = stages.map((stage) => eventOf(run, stage));
    await this.startWith(run, (started) => this.records.append(run.workspace, [...started, ...events]));
  }

  /** Has `write` store the run's `started` together with its own change, so that neither is there without the other. */
  async startWith<Value>(run: Run, write: (events: NewEvent[]) => Promise<Value>): Promise<Value> {
    // A child goes on though its sibling cannot be ended yet.
    if (run.parent_run_id && this.unwritten.has(run.parent_run_id)) await this.tryUnwritten(run.parent_run_id);
    const value = await write(run.isStarted ? [] : [eventOf(run, { stage: "started" })]);
    run.isStarted = true;
    return value;
  }

  /** Keeps trying to write a run's last event. If this process ends first, the next start interrupts the run. */
  endLater(run: Run, stage: Stage): void {
    const id = run.parent_run_id ?? run.run_id;
    const earlier = this.unwritten.get(id)?.events;
    this.unwritten.set(id, { workspace: run.workspace, events: [...(earlier ?? []), eventOf(run, stage)] });
    const retry = (): void => {
      if (this.unwritten.has(id)) setTimeout(() => this.tryUnwritten(id).then(retry), RETRY_MS).unref();
    };
    if (!earlier) retry();
  }

  /** Ends the runs of dead processes. They come latest first, so a workflow ends after its children. */
  async interrupt(runs: Abandoned["runs"]): Promise<void> {
    const endings = new Map<string, NewEvent[]>(runs.map(({ workspace }) => [workspace, []]));
    for (const { workspace, started } of runs) endings.get(workspace)?.push(eventOf(started, INTERRUPTED));
    await Promise.all([...endings].map(([workspace, events]) => this.records.finish(workspace, events)));
  }

  events(workspace: string, query: EventQuery, runId?: string): Promise<LedgerEvent[]> {
    return this.records.events(workspace, query, runId);
  }

  async page(workspace: string, query: EventQuery, runId?: string): Promise<Page> {
    const { after, limit } = query;
    const found = await this.events(workspace, { ...query, limit: limit + 1 }, runId);
    const items = found.slice(0, limit);
    return { items, has_more: found.length > limit, next_cursor: items.at(-1)?.cursor ?? after };
  }

  watch(workspace: string, wake: () => void): () => void {
    return this.records.watch(workspace, wake);
  }

  /** The first failure was logged. */
  private tryUnwritten(id: string): Promise<void> {
    return this.writeUnwritten(id).catch(() => {});
  }

  private async writeUnwritten(id: string): Promise<void> {
    const endings = this.unwritten.get(id);
    if (endings) await this.records.finish(endings.workspace, endings.events);
    if (this.unwritten.get(id) === endings) this.unwritten.delete(id);
  }
}
