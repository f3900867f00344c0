import { groupBy } from "../../../reports/outline.ts";
import type { Actor } from "../../../spec/judges/history.ts";
import type { Call, Disruption, Operation, OperationOf } from "../history/operations.ts";

const keyOf = ({ workspace, principal }: Actor): string => `${workspace}/${principal}`;

/** The id of the lease that a call is about. A peek names its own in its result. */
export const leaseIdOf = ({ tool, input, result }: Call): unknown =>
  tool === "peek" ? result?.lease_id : input.lease_id;

function lookUp<Item>(items: Item[], by: (item: Item) => unknown): (key: unknown) => Item[] {
  const groups = groupBy(items, by);
  return (key) => groups.get(key) ?? [];
}

/** A history's operations by what they are about, so that judging a call looks only at what bears on it. */
export class HistoryIndex {
  readonly calls: Call[];
  readonly disruptions: OperationOf<Disruption | "power loss">[];
  readonly policyChangesIn: (workspace: unknown) => OperationOf<"policy change">[];
  readonly retainsOf: (artifactId: unknown) => OperationOf<"retain">[];
  /** By the SHA-256, since equal contents may share a file. */
  readonly storageOf: (sha256: unknown) => OperationOf<"retain" | "damage" | "repair">[];
  /** In every workspace, and by the SHA-256. */
  readonly deletionsOf: (sha256: unknown) => OperationOf<"deletion">[];
  readonly callsPinning: (sha256: unknown) => Call[];
  /** In every workspace. */
  readonly callsOnLeaseId: (id: unknown) => Call[];
  readonly callsOfRun: (runId: unknown) => Call[];
  private readonly closesOf: (sha256: unknown) => Call[];
  private readonly byKind: (kind: unknown) => Operation[];
  private readonly byActor: (key: unknown) => OperationOf<"grant" | "withdrawal">[];

  constructor(history: readonly Operation[]) {
    // What was cut off takes no effect once its process is gone.
    const stops = history.filter(({ kind, unsure }) => ["restart", "crash", "power loss"].includes(kind) && !unsure);
    const bounded = history.map((operation) => {
      const stop = operation.endedAt === Infinity && stops.find(({ endedAt }) => endedAt > operation.sentAt);
      return stop ? { ...operation, endedAt: stop.endedAt } : operation;
    });
    this.byKind = lookUp(bounded, ({ kind }) => kind);
    this.calls = this.all("call");
    this.disruptions = this.all("recreate", "restart", "crash", "power loss");
    this.byActor = lookUp(this.all("grant", "withdrawal"), keyOf);
    this.policyChangesIn = lookUp(this.all("policy change"), ({ workspace }) => workspace);
    this.retainsOf = lookUp(this.all("retain"), ({ artifact_id }) => artifact_id);
    this.storageOf = lookUp(this.all("retain", "damage", "repair"), ({ artifact_sha256 }) => artifact_sha256);
    this.deletionsOf = lookUp(this.all("deletion"), ({ artifact_sha256 }) => artifact_sha256);
    this.callsPinning = lookUp(this.calls, ({ input }) => input.artifact_sha256);
    this.callsOnLeaseId = lookUp(this.calls, leaseIdOf);
    this.callsOfRun = lookUp(this.calls, ({ result }) => result?.run_id);
    this.closesOf = lookUp(
      this.calls.filter(({ tool, outcome }) => tool === "close_read" && outcome === "ok"),
      ({ input }) => input.artifact_sha256,
    );
  }

  all<Kind extends Operation["kind"]>(...kinds: Kind[]): OperationOf<Kind>[] {
    const [only] = kinds;
    return (kinds.length === 1 ? this.byKind(only) : kinds.flatMap((kind) => this.byKind(kind))) as OperationOf<Kind>[];
  }

  firstCloseOf(sha256: string): number {
    return this.closesOf(sha256)[0]?.sentAt ?? Infinity;
  }

  accessOf(actor: Actor): OperationOf<"grant" | "withdrawal">[] {
    return this.byActor(keyOf(actor));
  }
}
