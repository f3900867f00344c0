import { randomUUID } from "node:crypto";
import { unique } from "../../../fixtures/generators/binary.ts";
import { flip } from "../../../fixtures/generators/damage.ts";
import { at, rangeOf } from "../../../fixtures/generators/ranges.ts";
import type { Fields } from "../../../spec/judges/finding.ts";
import type { Exchange } from "../../../spec/judges/history.ts";
import { times } from "../../harness/loops.ts";
import type { Artifact } from "../../world/artifact.ts";
import { expectOutcome, expectSame } from "../../world/expect.ts";
import type { Lease } from "../../world/lease.ts";
import { type Member, newId } from "../../world/member.ts";
import type { Told } from "../../world/recorder.ts";
import { Stream } from "../../world/stream.ts";
import type { World } from "../../world/world.ts";
import { otherHash } from "../support/shapes.ts";
import * as oracle from "./oracle.ts";
import { LEASE_IDS, type OnArtifact, type Step } from "./steps.ts";

type Workspace = oracle.Workspace & { id: string };
type Principal = oracle.Principal & { workspace: Workspace; member: Member; streams: Stream[] };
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

  constructor(private readonly world: World) {}

  allows(step: Step): boolean {
    const { world, leases } = this;
    const { driver } = world.target;
    if (step.do === "damage or repair") return leases.some(({ stored }) => stored.artifact.file ?? driver.tamper);
    if ("lease" in step) return leases.length > 0;
    const offered = {
      open: true,
      peek: world.hasPeek,
      page: world.hasLedger,
      subscribe: world.hasLedger && driver.stream,
      "withdraw or renew": driver.withdraw,
      "change policy": driver.changePolicy,
      recreate: true,
    };
    return Boolean(offered[step.do]);
  }

  async take(step: Step): Promise<void> {
    if (step.do === "recreate") return this.recreate();
    if ("lease" in step) return this.takeOnLease(step, this.leases[step.lease % this.leases.length] as Held);
    const caller = await this.principal(step.who);
    const { member, workspace } = caller;
    if (step.do === "open")
      return this.open(caller, await this.artifactFor(step), this.leaseIds[step.id] ?? "", step.ttl, step.wrongPin);
    if (step.do === "peek") {
      const stored = await this.artifactFor(step);
      const { artifact } = stored;
      const peek = await member.peek(artifact, rangeOf(step.aim, artifact.size), pin(artifact, step.wrongPin));
      expectLawful(peek, oracle.lawfulPeek(caller, stored, step.wrongPin));
    } else if (step.do === "page") expectLawful(await member.page({ limit: step.limit }), oracle.lawfulPage(caller));
    else if (step.do === "withdraw or renew") await this.withdrawOrRenew(caller);
    else if (step.do === "change policy") await member.changePolicy().then(() => workspace.revision++);
    else if (!caller.withdrawn) caller.streams.push(await Stream.ready(member));
  }

  async expectStreamsComplete(): Promise<void> {
    for (const { member, streams } of this.principals.values()) {
      for (const stream of streams) await stream.expectExactly(await member.events(), "stream.live");
    }
  }

  /** A restart ends every connection, so only the `recreate` capability has to keep streams open. */
  private async recreate(): Promise<void> {
    if (!this.world.target.driver.recreate) {
      await this.expectStreamsComplete();
      for (const { streams } of this.principals.values()) for (const stream of streams.splice(0)) stream.close();
    }
    await this.world.recreate();
  }

  private async takeOnLease(step: Extract<Step, { lease: number }>, picked: Held): Promise<void> {
    if (step.do === "damage or repair") return this.damageOrRepair(picked.stored, step.remove);
    const caller = step.by === null ? picked.owner : await this.principal(step.by);
    if (step.do === "retry") return this.open(caller, picked.stored, picked.lease.id, picked.ttl, step.wrongPin);

    // The caller's own workspace may have another lease of that id.
    const held = this.find(caller, picked.lease.id);
    const lease = (held ?? picked).lease.by(caller.member);
    const { artifact } = lease;
    if (step.do === "read") {
      const read = await lease.read(
        step.pastEnd ? at(artifact.size + 1) : rangeOf(step.aim, artifact.size),
        pin(artifact, step.wrongPin),
      );
      expectLawful(read, oracle.lawfulRead(caller, step.wrongPin, step.pastEnd, held));
    } else if (
      expectLawful(await lease.close(pin(artifact, step.wrongPin)), oracle.lawfulClose(caller, step.wrongPin, held)) &&
      held
    ) {
      held.closed = true;
    }
  }

  private async open(caller: Principal, stored: Stored, id: string, ttl: number, wrongPin: boolean): Promise<void> {
    const taken = this.find(caller, id);
    const lease =
      taken?.lease.by(caller.member).with({ artifact: stored.artifact, ttlSeconds: ttl }) ??
      caller.member.lease(stored.artifact, ttl, id);
    const open = await lease.open(pin(stored.artifact, wrongPin));
    if (!expectLawful(open, oracle.lawfulOpen(caller, stored, ttl, wrongPin, taken))) return;
    if (taken)
      return expectSame(
        open.data.expires_at_epoch,
        taken.lease.opened?.data.expires_at_epoch,
        "a retry moved the end",
        "open.retry",
      );
    lease.opened = open;
    this.leases.push({ owner: caller, stored, ttl, revision: caller.workspace.revision, closed: false, lease });
  }

  private async withdrawOrRenew(caller: Principal): Promise<void> {
    caller.withdrawn = !caller.withdrawn;
    caller.streams = [];
    if (caller.withdrawn) return caller.member.withdraw();
    caller.member = await caller.member.renew();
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
      member: await this.world.member({ workspace: workspace.id, principal: this.principalIds[index % 2] }),
    };
    this.principals.set(index, principal);
    return principal;
  }

  private async artifactFor({ who, artifact, foreign }: OnArtifact): Promise<Stored> {
    const { member, workspace } = await this.principal(foreign ? who ^ 2 : who);
    const key = 2 * this.workspaces.indexOf(workspace) + artifact;
    const stored = this.stored.get(key) ?? {
      workspace,
      health: "sound",
      artifact: await member.retain(unique(SIZES[artifact] ?? 16)),
    };
    this.stored.set(key, stored);
    return stored;
  }
}
