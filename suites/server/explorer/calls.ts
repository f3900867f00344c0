import * as inputs from "../../../fixtures/generators/inputs.ts";
import { at, rangeOf } from "../../../fixtures/generators/ranges.ts";
import { headersOf } from "../../../fixtures/generators/transfers.ts";
import { cut, type Fields } from "../../../spec/judges/finding.ts";
import type { Outcome } from "../../../spec/judges/history.ts";
import { MAX_TTL_SECONDS } from "../../../spec/limits.ts";
import { ERROR_CODES, TOOLS, type Tool } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { Target } from "../../targets/target.ts";
import { type Caller, type Lease, newId } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { expectOutcome } from "../case/expect.ts";
import { FORGERIES, FORGERY_NAMES } from "../checks/support/forgeries.ts";
import { namesOf, wrongPin } from "../checks/support/shapes.ts";
import type { Answer } from "../history/answer.ts";
import type { Calling, Step, StepOf, Ttl } from "./program.ts";
import type { Tenant } from "./tenant.ts";

const SPOILINGS: [RequirementId, (tool: Tool) => inputs.Spoiling[]][] = [
  ["input.required", inputs.missingFields],
  ["input.unknown-field", inputs.unknownFields],
  ["input.types", inputs.wrongTypes],
  ["input.bounds", inputs.outOfBounds],
  ["input.formats", inputs.wrongFormats],
];

const MALFORMED = namesOf(inputs.MALFORMED_BODIES);
const NO_SUCCESS: Outcome[] = [...ERROR_CODES, "no answer", "garbage"];

/** Turns a program's steps into calls. */
export class Calls {
  constructor(
    private readonly context: CaseContext,
    private readonly tenant: Tenant,
    private readonly replica: () => Target | undefined,
  ) {}

  /** The lease that a step is about. The first step that needs one opens it. */
  async leaseOf({ lease = 0, opened }: Calling): Promise<Lease> {
    const { leases } = this.tenant;
    if (leases.length === 0) await (await this.prepareOpen({ do: "open" }))();
    const open = opened === undefined ? [] : leases.filter((it) => it.opened);
    return open[(opened ?? 0) % open.length] ?? (leases.at(-1 - (lease % leases.length)) as Lease);
  }

  async whoOf(step: Calling): Promise<number> {
    return step.by ?? this.tenant.whoIs((await this.leaseOf(step)).caller);
  }

  /** The principal, on the process that the step names. */
  async principalOf(step: Calling): Promise<Caller> {
    return this.placed(await this.tenant.caller(await this.whoOf(step)), step);
  }

  /** The same, with the token that the step names. */
  async callerOf(step: Calling): Promise<Caller> {
    const tokens = await this.tenant.tokensOf(await this.whoOf(step));
    const caller = this.placed((step.token === "older" ? (tokens.at(-2) ?? tokens[0]) : tokens.at(-1)) as Caller, step);
    const name = typeof step.token === "number" && FORGERY_NAMES[step.token % FORGERY_NAMES.length];
    const forged = name && FORGERIES[name](caller.token ?? "", caller);
    return name && forged !== caller.token ? caller.withForgedToken(forged || undefined, name) : caller;
  }

  /** Sets up what a call needs, and gives the function that sends it. */
  async prepare(
    step: StepOf<"open" | "retry" | "read" | "peek" | "close" | "invalid" | "transfer">,
  ): Promise<() => Promise<Answer>> {
    if (step.do === "open") return this.prepareOpen(step);
    const picked = await this.leaseOf(step);
    const lease = picked.by(await this.callerOf(step));
    if (step.do === "invalid") return () => this.sendInvalid(lease, step);
    if (step.do === "close") return () => this.send(lease, "close_read", step);
    if (step.do === "transfer" && this.context.hasTransfer) return () => this.transfer(this.meantBy(lease), step);
    if (step.do !== "retry") {
      // A lease of the same id may be another in the caller's own workspace, or have had another open.
      const meant = step.do === "peek" ? lease : this.meantBy(lease);
      return () => this.send(meant, step.do === "peek" ? this.context.offered("peek") : "read_range", step);
    }
    const artifact =
      step.artifact === undefined ? undefined : await this.tenant.artifact(await this.whoOf(step), step.artifact);
    return () => this.open(lease.with({ artifact, ttlSeconds: step.ttl && this.secondsOf(step.ttl) }), step);
  }

  private async prepareOpen(step: StepOf<"open">): Promise<() => Promise<Answer>> {
    const { tenant } = this;
    const { by = 0, id, artifact = 0, ttl = "long", flaw } = step;
    const caller = await this.callerOf({ ...step, by });
    const contents = await tenant.artifact(flaw === "foreign artifact" ? by ^ 2 : by, artifact);
    const leaseId = id === undefined ? newId() : tenant.leaseIds[id];
    const known = tenant.leases.find((it) => it.id === leaseId);
    const parameters = { artifact: contents, ttlSeconds: this.secondsOf(ttl) };
    const lease = known?.by(caller).with(parameters) ?? caller.lease(contents, parameters.ttlSeconds, leaseId);
    if (step.mirrored) {
      const mirror = (await tenant.caller(by ^ 2)).lease(
        await tenant.artifact(by ^ 2, artifact),
        MAX_TTL_SECONDS,
        lease.id,
      );
      tenant.leases.push(mirror);
      await this.open(mirror, { do: "open" });
    }
    tenant.leases.push(lease);
    return () => this.open(lease, step);
  }

  private async open(lease: Lease, step: Step): Promise<Answer> {
    const open = await this.send(lease, "open_read", step);
    if (open.outcome !== "ok" || this.meantBy(lease).opened) return open;
    lease.opened = open;
    if (!this.tenant.leases.includes(lease)) this.tenant.leases.push(lease);
    return open;
  }

  /** The lease that this id has become in the caller's workspace, if an open was answered with one. */
  private meantBy(lease: Lease): Lease {
    const { id, caller } = lease;
    const opened = this.tenant.leases.find(
      (it) => it.opened && it.id === id && it.caller.workspace === caller.workspace,
    );
    return opened?.by(caller) ?? lease.with({});
  }

  private send(given: Lease, tool: Tool, step: Step): Promise<Answer> {
    const lease = tool === "close_read" ? this.meantBy(given) : given;
    const { size } = lease.artifact;
    const range =
      step.flaw === "past the end" ? at(size + 1, 1) : "aim" in step && step.aim ? rangeOf(step.aim, size) : undefined;
    const namesArtifact = tool === "open_read" || tool === "peek";
    const changes: Record<string, Fields> = {
      "wrong hash": wrongPin(lease.artifact),
      "wrong length": namesArtifact ? { byte_length: size + 1 } : {},
      "unknown id": { [namesArtifact ? "artifact_id" : "lease_id"]: newId() },
    };
    const hangUp = step.hangUpAfterMs === undefined ? undefined : AbortSignal.timeout(step.hangUpAfterMs);
    return lease.call(tool, range, { change: changes[step.flaw ?? ""], hangUp });
  }

  private async transfer(lease: Lease, step: StepOf<"transfer">): Promise<Answer> {
    // Until an open has been answered, the id may stand for the artifact of any, and the bytes could not be judged.
    if (!lease.opened) return this.send(lease, "read_range", step);
    const answer = await lease.beginTransfer(headersOf(step.asking ?? {}, lease.artifact.handle));
    if (step.hangUpAfterMs === undefined) await answer.body?.read();
    else answer.body?.hangUp();
    return answer;
  }

  /** Which code is right depends on all else that applies, so any refusal will do. */
  private async sendInvalid(lease: Lease, step: StepOf<"invalid">): Promise<Answer> {
    const tool = this.context.offered(TOOLS[step.tool] ?? "read_range");
    const malformed = MALFORMED[step.spoiling % (4 * MALFORMED.length)];
    if (malformed && lease.caller.target.driver.post) {
      const bytes = Buffer.from(inputs.MALFORMED_BODIES[malformed](JSON.stringify(lease.input(tool))));
      const answer = await lease.call(tool, undefined, { raw: { name: malformed, bytes, framing: "whole" } });
      this.context.goOnAfter("input.malformed", () =>
        expectOutcome({ ...answer, asked: `a body (${malformed})` }, NO_SUCCESS),
      );
      return answer;
    }
    const all = SPOILINGS.flatMap(([requirement, of]) => of(tool).map((spoiling) => ({ requirement, spoiling })));
    const { requirement, spoiling } = all[step.spoiling % all.length] as (typeof all)[number];
    const variety = `by ${cut(spoiling.field, 20) || "an empty name"}`;
    const answer = await lease.call(tool, undefined, { change: inputs.spoil(lease.input(tool), spoiling), variety });
    this.context.goOnAfter(requirement, () => expectOutcome(answer, NO_SUCCESS));
    return answer;
  }

  private placed(caller: Caller, { there }: Calling): Caller {
    const replica = there && this.replica();
    return replica ? caller.through(replica) : caller;
  }

  private secondsOf(ttl: Ttl): number {
    return { long: MAX_TTL_SECONDS, shorter: 200, brief: this.context.ttl(1) }[ttl];
  }
}
