import { randomUUID } from "node:crypto";
import { unique } from "../../../fixtures/generators/binary.ts";
import { flip } from "../../../fixtures/generators/damage.ts";
import { at, rangeOf } from "../../../fixtures/generators/ranges.ts";
import type { Fields } from "../../../spec/judges/finding.ts";
import type { Exchange } from "../../../spec/judges/history.ts";
import { times } from "../../targets/loops.ts";
import type { Artifact } from "../case/artifact.ts";
import { type Caller, newId } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { expectOutcome, expectSame } from "../case/expect.ts";
import type { Lease } from "../case/lease.ts";
import { Stream } from "../case/stream.ts";
import { otherHash } from "../checks/support/shapes.ts";
import type { Told } from "../history/recorder.ts";
import * as oracle from "./oracle.ts";
import { LEASE_IDS, type OnArtifact, type Step } from "./steps.ts";

type Workspace = oracle.Workspace & { id: string };
type Principal = oracle.Principal & { workspace: Workspace; caller: Caller; streams: Stream[] };
type Stored = oracle.Stored & { artifact: Artifact };
type Held = oracle.Held & { owner: Principal; stored: Stored; lease: Lease };

const SIZES = [70_000, 9_000];

function expectLawful(answer: Exchange & Told, { outcomes, requirement }: oracle.Lawful): boolean {
  expectOutcome(answer, outcomes, requirement);
  return answer.outcome === "ok";
}

const pin = (artifact: Artifact, wrong: boolean): Fields =>
  wrong ? { artifact_sha256: otherHash(artifact.sha256) } : {};

/** What the suite knows of two workspaces, and the steps that change it. Things come to be when a step first names them. */
export class Model {
  private readonly principalIds = [randomUUID(), randomUUID()];
  private readonly workspaces: Workspace[] = times(2, () => ({ id: randomUUID(), revision: 0 }));
  private leaseIds = times(LEASE_IDS, newId);
  private readonly principals = new Map<number, Principal>();
  private readonly stored = new Map<number, Stored>();
  private leases: Held[] = [];

  constructor(private readonly context: CaseContext) {}

  allows(step: Step): boolean {
    const { context, leases } = this;
    const { driver } = context.target;
    if (step.do === "damage or repair") return leases.some(({ stored }) => stored.artifact.file ?? driver.tamper);
    if ("lease" in step) return leases.length > 0;
    const offered = {
      open: true,
      peek: context.hasPeek,
      page: context.hasLedger,
      subscribe: context.hasLedger && driver.stream,
      "withdraw or renew": driver.withdraw,
      "change policy": driver.changePolicy,
      recreate: true,
    };
    return Boolean(offered[step.do]);
  }

  async take(step: Step): Promise<void> {
    if (step.do === "recreate") return this.recreate();
    if ("lease" in step) return this.takeOnLease(step, this.leases[step.lease % this.leases.length] as Held);
    const principal = await this.principal(step.who);
    const { caller, workspace } = principal;
    if (step.do === "open")
      return this.open(principal, await this.artifactFor(step), this.leaseIds[step.id] ?? "", step.ttl, step.wrongPin);
    if (step.do === "peek") {
      const stored = await this.artifactFor(step);
      const { artifact } = stored;
      const peek = await caller.peek(artifact, rangeOf(step.aim, artifact.size), pin(artifact, step.wrongPin));
      expectLawful(peek, oracle.lawfulPeek(principal, stored, step.wrongPin));
    } else if (step.do === "page") expectLawful(await caller.page({ limit: step.limit }), oracle.lawfulPage(principal));
    else if (step.do === "withdraw or renew") await this.withdrawOrRenew(principal);
    else if (step.do === "change policy") await caller.changePolicy().then(() => workspace.revision++);
    else if (!principal.withdrawn) principal.streams.push(await Stream.ready(caller));
  }

  async expectStreamsComplete(): Promise<void> {
    for (const { caller, streams } of this.principals.values()) {
      for (const stream of streams) await stream.expectExactly(await caller.events(), "stream.live");
    }
  }

  /** A restart ends every connection, so only the `recreate` capability has to keep streams open. */
  private async recreate(): Promise<void> {
    if (!this.context.target.driver.recreate) {
      await this.expectStreamsComplete();
      for (const { streams } of this.principals.values()) for (const stream of streams.splice(0)) stream.close();
    }
    await this.context.recreate();
  }

  private async takeOnLease(step: Extract<Step, { lease: number }>, picked: Held): Promise<void> {
    if (step.do === "damage or repair") return this.damageOrRepair(picked.stored, step.remove);
    const principal = step.by === null ? picked.owner : await this.principal(step.by);
    if (step.do === "retry") return this.open(principal, picked.stored, picked.lease.id, picked.ttl, step.wrongPin);

    // The caller's own workspace may have another lease of that id.
    const held = this.find(principal, picked.lease.id);
    const lease = (held ?? picked).lease.by(principal.caller);
    const { artifact } = lease;
    if (step.do === "read") {
      const read = await lease.read(
        step.pastEnd ? at(artifact.size + 1) : rangeOf(step.aim, artifact.size),
        pin(artifact, step.wrongPin),
      );
      expectLawful(read, oracle.lawfulRead(principal, step.wrongPin, step.pastEnd, held));
    } else if (
      expectLawful(
        await lease.close(pin(artifact, step.wrongPin)),
        oracle.lawfulClose(principal, step.wrongPin, held),
      ) &&
      held
    ) {
      held.closed = true;
    }
  }

  private async open(principal: Principal, stored: Stored, id: string, ttl: number, wrongPin: boolean): Promise<void> {
    const taken = this.find(principal, id);
    const lease =
      taken?.lease.by(principal.caller).with({ artifact: stored.artifact, ttlSeconds: ttl }) ??
      principal.caller.lease(stored.artifact, ttl, id);
    const open = await lease.open(pin(stored.artifact, wrongPin));
    if (!expectLawful(open, oracle.lawfulOpen(principal, stored, ttl, wrongPin, taken))) return;
    if (taken)
      return expectSame(
        open.data.expires_at_epoch,
        taken.lease.opened?.data.expires_at_epoch,
        "a retry moved the end",
        "open.retry",
      );
    lease.opened = open;
    this.leases.push({ owner: principal, stored, ttl, revision: principal.workspace.revision, closed: false, lease });
  }

  private async withdrawOrRenew(principal: Principal): Promise<void> {
    principal.withdrawn = !principal.withdrawn;
    principal.streams = [];
    if (principal.withdrawn) return principal.caller.withdraw();
    principal.caller = await principal.caller.renew();
    // Older leases may now go either way, so they and their ids are not used again.
    this.leases = [];
    this.leaseIds = times(LEASE_IDS, newId);
  }

  private async damageOrRepair(stored: Stored, remove: boolean): Promise<void> {
    if (stored.health === "sound")
      await stored.artifact.damage(remove ? { kind: "remove" } : flip(stored.artifact.size >> 1));
    else if (stored.health === "damaged") await stored.artifact.repair();
    stored.health = stored.health === "sound" ? "damaged" : "repaired";
  }

  private find({ workspace }: Principal, id: string): Held | undefined {
    return this.leases.find(({ owner, lease }) => owner.workspace === workspace && lease.id === id);
  }

  private async principal(index: number): Promise<Principal> {
    const workspace = this.workspaces[index >> 1] as Workspace;
    const principal = this.principals.get(index) ?? {
      workspace,
      withdrawn: false,
      streams: [],
      caller: await this.context.grant({ workspace: workspace.id, principal: this.principalIds[index % 2] }),
    };
    this.principals.set(index, principal);
    return principal;
  }

  private async artifactFor({ who, artifact, foreign }: OnArtifact): Promise<Stored> {
    const { caller, workspace } = await this.principal(foreign ? who ^ 2 : who);
    const key = 2 * this.workspaces.indexOf(workspace) + artifact;
    const stored = this.stored.get(key) ?? {
      workspace,
      health: "sound",
      artifact: await caller.retain(unique(SIZES[artifact] ?? 16)),
    };
    this.stored.set(key, stored);
    return stored;
  }
}
