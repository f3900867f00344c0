import { hash, randomUUID } from "node:crypto";
import { type Binary, bytesOf, sizeClass } from "../../../fixtures/generators/binary.ts";
import type { Fields } from "../../../spec/judges/finding.ts";
import { type Actor, cursorOf } from "../../../spec/judges/history.ts";
import type { Range } from "../../../spec/judges/piece.ts";
import { DEFAULT_PAGE_LIMIT, MAX_PAGE_LIMIT, MAX_TTL_SECONDS } from "../../../spec/limits.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Retained } from "../../../spec/schemas/control.ts";
import { Lacking } from "../../engine/check.ts";
import { now } from "../../targets/clock.ts";
import type { Target } from "../../targets/target.ts";
import type { Answer, PageAnswer } from "../history/answer.ts";
import type { Grantee } from "../history/operations.ts";
import { earliestEnd, latestEnd } from "../model/lease-end.ts";
import { Artifact } from "./artifact.ts";
import type { Grant } from "./callers.ts";
import { expectSuccess, expectThat } from "./expect.ts";
import { LeaseHandle } from "./lease.ts";
import type { CaseScope } from "./scope.ts";
import { retainSlowly } from "./slow-upload.ts";
import { StoredFile } from "./stored-file.ts";

/** No case makes this many; a ledger that goes on past it is making events up. */
const MOST_EVENTS = 500_000;

export interface Retaining {
  /** The contents of this artifact, in place of new ones. */
  copyOf?: Artifact;
  /** Leaves the file's modification time as the target made it. */
  keepTimes?: boolean;
  keepSeconds?: number;
  /** The upload stops short of its last bytes until this has resolved. It is given what marks the contents. */
  midway?(bytes: Buffer): Promise<void>;
}

/** An id with a letter in it, so that it differs from its upper case. */
export const newId = (): string => `a${randomUUID().slice(1)}`;

export type Lease = LeaseHandle<Caller>;

/** A principal in a workspace, with one of its tokens, calling one process of the target. */
export class Caller {
  constructor(
    readonly context: CaseScope,
    readonly name: string,
    readonly workspace: string,
    readonly principal: string,
    readonly token: string | undefined,
    readonly target: Target,
    /** None where the token was never issued. */
    readonly actor: Grantee | undefined,
  ) {}

  /** Grants access. By default that is to a new principal in a new workspace. */
  static async granted(
    context: CaseScope,
    { workspace = randomUUID(), principal = randomUUID() }: Partial<Actor> = {},
    name?: string,
  ): Promise<Caller> {
    let grantedAt = 0;
    const token = await context.setUp("granting access", { kind: "grant", workspace, principal }, () => {
      grantedAt = now();
      return context.target.driver.grant(workspace, principal);
    });
    const actor = { workspace, principal, grantedAt };
    const grant = { name: name ?? context.callers.nameOf(actor), token, actor };
    context.callers.add(grant);
    for (const { tokens } of [context.leaks, context.settings.leaks]) tokens.add(token);
    return Caller.holding(context, grant);
  }

  /** Someone who may read the workspace's ledger. */
  static async readerOf(context: CaseScope, workspace: string): Promise<Caller> {
    const grant = context.callers.grantedIn(workspace);
    return grant ? Caller.holding(context, grant) : Caller.granted(context, { workspace });
  }

  private static holding(context: CaseScope, { name, token, actor }: Grant): Caller {
    return new Caller(context, name, actor.workspace, actor.principal, token, context.target, actor);
  }

  withForgedToken(token: string | undefined, name: string): Caller {
    return new Caller(
      this.context,
      `${this.name} with ${name}`,
      this.workspace,
      this.principal,
      token,
      this.target,
      undefined,
    );
  }

  through(replica: Target): Caller {
    const { context, workspace, principal, token, actor } = this;
    return new Caller(context, `${this.name} through the replica`, workspace, principal, token, replica, actor);
  }

  /** Another principal of this workspace. */
  colleague(): Promise<Caller> {
    return Caller.granted(this.context, { workspace: this.workspace });
  }

  /** The same principal id in another workspace. */
  namesake(): Promise<Caller> {
    return Caller.granted(this.context, { principal: this.principal });
  }

  /** This caller with a new token. */
  async renew(): Promise<Caller> {
    const renewed = await Caller.granted(this.context, this, `${this.name}'`);
    this.context.steps.add(`grant ${this.name} again, as ${renewed.name}`);
    return renewed;
  }

  async withdraw(): Promise<void> {
    if (!this.target.driver.withdraw) throw new Lacking("the driver cannot withdraw a grant");
    this.context.callers.forget(this);
    await this.context.setUp(
      "withdrawing a grant",
      { kind: "withdrawal", workspace: this.workspace, principal: this.principal },
      async () => this.target.driver.withdraw?.(this.workspace, this.principal),
    );
    this.context.steps.add(`withdraw the grant of ${this.name}`);
  }

  async changePolicy(): Promise<void> {
    if (!this.target.driver.changePolicy) throw new Lacking("the driver cannot change a policy");
    await this.context.setUp("changing a policy", { kind: "policy change", workspace: this.workspace }, async () =>
      this.target.driver.changePolicy?.(this.workspace),
    );
    this.context.steps.add(`change the policy of the workspace of ${this.name}`);
  }

  /** Asks for the deletion in this caller's workspace, which need not be the artifact's. */
  async delete(artifact: Artifact, isOwn = true): Promise<void> {
    const { driver } = this.target;
    if (!driver.deleteArtifact) throw new Lacking("the driver cannot delete an artifact");
    if (isOwn) {
      artifact.file?.close();
      Object.assign(artifact, { deleted: true, file: undefined });
    }
    await this.context.setUp(
      "deleting an artifact",
      { kind: "deletion", workspace: this.workspace, ...artifact.handle },
      async () => driver.deleteArtifact?.(this.workspace, artifact.id),
    );
    this.context.steps.add(`delete ${artifact.name}${isOwn ? "" : ` in the workspace of ${this.name}`}`);
  }

  async retain(binary: Binary, { copyOf, keepTimes, keepSeconds, midway }: Retaining = {}): Promise<Artifact> {
    const { context, workspace, target } = this;
    const { texture = "noise", mediaType = "application/octet-stream" } = binary;
    const bytes = copyOf?.bytes ?? bytesOf(binary);
    const contents = { artifact_sha256: copyOf?.sha256 ?? hash("sha256", bytes), byte_length: bytes.length };
    const sentAt = now();
    const recorded = (send: () => Promise<Retained>): Promise<Retained> =>
      context.history.during({ kind: "retain", workspace, keepSeconds, ...contents }, send, ({ artifact_id }) => ({
        artifact_id,
      }));
    const retained = await (midway
      ? recorded(() => retainSlowly(context, target, workspace, bytes, midway))
      : context.transport.control("retaining an artifact", () =>
          recorded(() => target.driver.retain(workspace, bytes, mediaType, keepSeconds)),
        ));
    const artifact = new Artifact(
      context,
      context.callers.nextName("artifact"),
      { artifact_id: retained.artifact_id, ...contents },
      binary,
      bytes,
      mediaType,
    );
    artifact.path = retained.path ?? undefined;
    if (keepSeconds)
      artifact.time = { earliestEnd: earliestEnd(sentAt, keepSeconds), latestEnd: latestEnd(now(), keepSeconds) };
    const findFile = (of: Artifact, path?: string | null): void => {
      const file = StoredFile.ifHolding(path, bytes);
      if (!file?.writable) return;
      of.file = file;
      if (!keepTimes) file.roundTimes();
      context.defer(() => file.close());
    };
    if (binary.unique && !copyOf && !keepSeconds) findFile(artifact, retained.path);
    // Where equal contents share a file, storing them again may put a new file in its place.
    if (copyOf?.file?.inPlace === false) findFile(copyOf, copyOf.file.path);
    context.steps.add(
      `retain ${artifact.name} for ${this.name}: ${copyOf ? `equal to ${copyOf.name}` : `${bytes.length} bytes, ${texture}, ${mediaType}`}${keepSeconds ? `, for ${keepSeconds} s` : ""}`,
    );
    context.steps.reach("size", sizeClass(bytes.length));
    context.steps.reach("contents", texture);
    context.leaks.watch(bytes, 0);
    return artifact;
  }

  /** A lease that is not open yet. */
  lease(artifact: Artifact, ttlSeconds = MAX_TTL_SECONDS, id = newId()): Lease {
    return new LeaseHandle(this, this.context.callers.nextName("lease"), id, artifact, ttlSeconds);
  }

  open(artifact: Artifact, ttlSeconds?: number): Promise<Lease> {
    return this.lease(artifact, ttlSeconds).mustOpen();
  }

  peek(artifact: Artifact, range?: Range, change?: Fields): Promise<Answer> {
    return new LeaseHandle(this, "", "", artifact, 0).call("peek", range, { change });
  }

  page(query: Record<string, string | number> = {}, runId?: string): Promise<PageAnswer> {
    return this.context.recorder.page(this, query, runId);
  }

  /** All the events that it can read now. It leans as little as it can on `has_more` and `next_cursor`, which may be wrong. */
  async events({
    after = 0,
    runId,
    ifRefused = "ledger.scope",
  }: {
    after?: number;
    runId?: string;
    ifRefused?: RequirementId;
  } = {}): Promise<Fields[]> {
    const events: Fields[] = [];
    for (let cursor = after; ; ) {
      const page = await this.context.recorder.page(this, { after: cursor, limit: MAX_PAGE_LIMIT }, runId, true);
      if (runId && page.outcome === "scope_denied") return events;
      expectSuccess(page, ifRefused);
      const fresh = page.items.filter((event) => cursor === 0 || cursorOf(event) > cursor);
      events.push(...fresh);
      expectThat(
        events.length < MOST_EVENTS,
        "the ledger does not end",
        "only the calls made",
        `${events.length} events`,
        "ledger.only-calls",
      );
      const next = fresh.reduce((most, event) => Math.max(most, cursorOf(event)), cursor);
      if (next === cursor || (page.data.has_more === false && page.items.length < DEFAULT_PAGE_LIMIT)) return events;
      cursor = next;
    }
  }
}
