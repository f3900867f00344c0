import type { Binary } from "../../../fixtures/generators/binary.ts";
import type { Fields } from "../../../spec/judges/finding.ts";
import type { Actor } from "../../../spec/judges/history.ts";
import type { Trace } from "../../../spec/schemas/evidence.ts";
import { Lacking } from "../../engine/check.ts";
import type { Target } from "../../targets/target.ts";
import { reconcile } from "../history/reconcile.ts";
import type { Artifact } from "./artifact.ts";
import type { Lease } from "./caller.ts";
import { Caller } from "./caller.ts";
import { restart } from "./restart.ts";
import { CaseScope } from "./scope.ts";
import { Stream } from "./stream.ts";

export interface Owned {
  owner: Caller;
  artifact: Artifact;
}

/** All that one case of a server check acts on: its own workspaces, principals and artifacts on one target. */
export class CaseContext extends CaseScope {
  private readonly ledgers = new Map<string, Fields[]>();
  private readonly auditors = new Map<string, Promise<Caller>>();
  private traced?: Promise<Trace>;

  /** Grants access. By default that is to a new principal in a new workspace. */
  grant(actor?: Partial<Actor>): Promise<Caller> {
    return Caller.granted(this, actor);
  }

  async retained(binary: Binary): Promise<Owned> {
    const owner = await this.grant();
    return { owner, artifact: await owner.retain(binary) };
  }

  async leased(binary: Binary, ttlSeconds?: number): Promise<Owned & { lease: Lease }> {
    const { owner, artifact } = await this.retained(binary);
    return { owner, artifact, lease: await owner.open(artifact, ttlSeconds) };
  }

  readerOf(workspace: string): Promise<Caller> {
    return Caller.readerOf(this, workspace);
  }

  /** A principal of the workspace that no check knows of, and so none withdraws. */
  auditorOf(workspace: string): Promise<Caller> {
    const auditor = this.auditors.get(workspace) ?? Caller.granted(this, { workspace }, "an auditor");
    this.auditors.set(workspace, auditor);
    auditor.catch(() => this.auditors.delete(workspace));
    return auditor;
  }

  /** New controllers, by the `recreate` capability, or else by a restart. */
  async recreate(): Promise<void> {
    const { driver, canRestart } = this.target;
    if (!driver.recreate && !canRestart)
      throw new Lacking("add the `recreate` capability, or let the harness restart the target");
    if (driver.recreate) {
      await this.setUp("recreating the controllers", { kind: "recreate" }, async () => driver.recreate?.());
      this.steps.add("recreate the controllers");
      this.steps.trust(
        "the harness cannot see that `recreate` drops what the server remembers: let it restart the target",
      );
    } else await this.restart("restart");
    this.recorder.deliveries.push({ kind: "recreated", how: driver.recreate ? "recreate" : "restart" });
  }

  /** `meanwhile` runs while a launched target is down. A loss of power is a crash in which that drops what was not synced. */
  restart(how: "restart" | "crash" | "power loss", meanwhile?: () => unknown): Promise<void> {
    return restart(this, how, meanwhile);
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
