import { randomUUID } from "node:crypto";
import { type Binary, unique } from "../../../fixtures/generators/binary.ts";
import { times } from "../../targets/loops.ts";
import type { Artifact } from "../case/artifact.ts";
import { Caller, type Lease, newId } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { LEASE_IDS, TIMED_ARTIFACTS } from "./program.ts";

/** Room for the numbers of one workspace's artifacts. */
const PLACES = 8;

/** Makes each thing once, unless making it failed, as it may in a crash. */
class Lazy<Thing> {
  readonly made = new Map<number, Thing>();
  private readonly making = new Map<number, Promise<Thing>>();

  get(key: number, make: () => Promise<Thing>): Promise<Thing> {
    const making = this.making.get(key) ?? make();
    this.making.set(key, making);
    making.then(
      (thing) => this.made.set(key, thing),
      () => this.making.delete(key),
    );
    return making;
  }

  set(key: number, thing: Thing): void {
    this.made.set(key, thing);
    this.making.set(key, Promise.resolve(thing));
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.making.values());
  }
}

/** The two workspaces of one program, with the principals, artifacts and leases that its steps have named. */
export class Tenant {
  readonly leaseIds = times(LEASE_IDS, newId);
  /** Oldest first. Each was asked for, and may have been refused. */
  readonly leases: Lease[] = [];
  /** Each principal's tokens, oldest first. */
  readonly tokens = new Lazy<Caller[]>();
  readonly artifacts = new Lazy<Artifact>();
  /** All that were retained, each with who did that. */
  readonly owned = new Map<Artifact, number>();
  private readonly workspaces = times<string>(2, () => randomUUID());
  private readonly principals = times<string>(2, () => randomUUID());

  constructor(
    private readonly context: CaseContext,
    private readonly contents: Binary[],
  ) {}

  tokensOf(who: number): Promise<Caller[]> {
    const actor = { workspace: this.workspaces[who >> 1], principal: this.principals[who % 2] };
    return this.tokens.get(who, async () => [await Caller.granted(this.context, actor)]);
  }

  async caller(who: number): Promise<Caller> {
    return (await this.tokensOf(who)).at(-1) as Caller;
  }

  get workspacesInUse(): string[] {
    return [...new Set([...this.tokens.made.values()].flat().map(({ workspace }) => workspace))];
  }

  whoIs({ workspace, principal }: Caller): number {
    return 2 * this.workspaces.indexOf(workspace) + this.principals.indexOf(principal);
  }

  /** The artifact of this number in the workspace of `who`. */
  artifact(who: number, number: number): Promise<Artifact> {
    return this.artifacts.get(PLACES * (who >> 1) + number, async () => {
      const isCopy = [0, 1, 4].includes(number);
      const wanted = this.contents[isCopy ? 0 : Math.min(number - 1, 3)] ?? unique(100);
      const binary = { ...wanted, size: Math.min(wanted.size, this.context.settings.maxArtifactBytes) };
      const original = isCopy && (who > 1 || number > 0) ? await this.artifact(0, 0) : undefined;
      return this.retain(who, number, binary, original);
    });
  }

  /** Each artifact that a step can name, with a principal of its workspace. */
  private get named(): { who: number; number: number; artifact: Artifact }[] {
    return [...this.artifacts.made].map(([key, artifact]) => ({
      who: 2 * Math.floor(key / PLACES),
      number: key % PLACES,
      artifact,
    }));
  }

  async uploadAgain(artifact: Artifact): Promise<void> {
    const { who, number } = this.named.find((it) => it.artifact === artifact) ?? {};
    if (who === undefined || number === undefined) return;
    this.artifacts.set(PLACES * (who >> 1) + number, await this.retain(who, number, artifact.binary, artifact));
  }

  private async retain(who: number, number: number, binary: Binary, original?: Artifact): Promise<Artifact> {
    const { context } = this;
    const keepSeconds = context.hasRetention && TIMED_ARTIFACTS.includes(number) ? context.ttl(1) : undefined;
    // What an upload does to a damaged file of equal contents is the target's choice.
    const copyOf = original?.everDamaged ? undefined : original;
    const artifact = await (await this.caller(who)).retain(binary, { copyOf, keepSeconds });
    this.owned.set(artifact, who);
    return artifact;
  }
}
