import { randomUUID } from "node:crypto";
import { type Binary, unique } from "../../../fixtures/generators/binary.ts";
import { times } from "../../targets/loops.ts";
import type { Artifact } from "../case/artifact.ts";
import { Caller, type Lease, newId } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { LEASE_IDS } from "./program.ts";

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

  whoIs({ workspace, principal }: Caller): number {
    return 2 * this.workspaces.indexOf(workspace) + this.principals.indexOf(principal);
  }

  /** The artifact of this number in the workspace of `who`. */
  artifact(who: number, number: number): Promise<Artifact> {
    const key = 4 * (who >> 1) + number;
    return this.artifacts.get(key, async () => {
      const wanted = this.contents[Math.max(number - 1, 0)] ?? unique(100);
      const binary = { ...wanted, size: Math.min(wanted.size, this.context.settings.maxArtifactBytes) };
      const original = key > 0 && number < 2 ? await this.artifact(0, 0) : undefined;
      // What an upload does to a damaged file of equal contents is the target's choice.
      return (await this.caller(who)).retain(binary, { copyOf: original?.everDamaged ? undefined : original });
    });
  }
}
