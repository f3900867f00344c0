import type { Actor } from "../../../spec/judges/history.ts";
import type { Grantee } from "../history/operations.ts";

/** A token, and whom it was issued to. */
export interface Grant {
  name: string;
  token: string;
  actor: Grantee;
}

/** The id's number among these, counting it in if it is new. */
const numberOf = (ids: string[], id: string): number => [...new Set([...ids, id])].indexOf(id) + 1;

/** Who takes part in a case, and what the steps call each thing. */
export class Callers {
  private readonly all: Grant[] = [];
  private readonly withdrawn = new Set<string>();
  private readonly leftOut = new Set<string>();
  private readonly counts = new Map<string, number>();

  get workspaces(): string[] {
    return [...new Set(this.all.map(({ actor }) => actor.workspace))].filter((it) => !this.leftOut.has(it));
  }

  /** Keeps a workspace's ledger from being reconciled with the case's history. */
  leaveOut(workspace: string): void {
    this.leftOut.add(workspace);
  }

  add(grant: Grant): void {
    this.all.push(grant);
  }

  /** Such as "lease 2". */
  nextName(kind: string): string {
    const count = (this.counts.get(kind) ?? 0) + 1;
    this.counts.set(kind, count);
    return `${kind} ${count}`;
  }

  nameOf({ workspace, principal }: Actor): string {
    const principals = this.all.map((it) => it.actor.principal);
    const place = numberOf(
      this.all.map(({ actor }) => actor.workspace),
      workspace,
    );
    return `principal ${numberOf(principals, principal)}${place > 1 ? ` of workspace ${place}` : ""}`;
  }

  /** No token of this principal is relied on again to read the ledger. */
  forget({ workspace, principal }: Actor): void {
    this.withdrawn.add(workspace + principal);
  }

  grantedIn(workspace: string): Grant | undefined {
    return this.all.findLast(
      ({ actor }) => actor.workspace === workspace && !this.withdrawn.has(workspace + actor.principal),
    );
  }

  principalsOf(workspace: string): Set<string> {
    return new Set(this.all.filter((it) => it.actor.workspace === workspace).map(({ actor }) => actor.principal));
  }
}
