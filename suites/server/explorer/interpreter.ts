import { Inconclusive } from "../../engine/check.ts";
import { now, poll } from "../../targets/clock.ts";
import type { Artifact } from "../case/artifact.ts";
import type { Lease } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { awaitCollection, expectErased } from "../case/erasure.ts";
import { hold } from "../case/mid-pass.ts";
import { begin } from "../case/pass-plan.ts";
import { CutOff } from "../case/retrying-transport.ts";
import type { Answer } from "../history/answer.ts";
import { audit } from "./audit.ts";
import { burst } from "./bursts.ts";
import { Calls } from "./calls.ts";
import { LedgerReaders } from "./ledger.ts";
import { isDisruption, type Program, type Step, type StepOf } from "./program.ts";
import type { SharedTarget } from "./shared-target.ts";
import { Storage } from "./storage.ts";
import { Tenant } from "./tenant.ts";

/** A lease is used for the last time this long before it may end. */
const LAST_USE_MS = 250;
const ARRIVAL_MS = 30;
const LONGEST_WAIT_MS = 10_000;

/** Takes the steps of one program. It expects nothing of any call. */
export class Interpreter {
  readonly tenant: Tenant;
  private readonly calls: Calls;
  private readonly readers: LedgerReaders;
  private readonly storage: Storage;
  /** Leases from bursts. */
  private readonly others: Lease[] = [];
  private readonly underWay = new Set<Promise<unknown>>();
  /** While passes are held: the reads that may be waiting. */
  private held?: { reads: Promise<Answer>[] };

  private disrupted = false;

  constructor(
    private readonly context: CaseContext,
    private readonly program: Program,
    private readonly shared: SharedTarget,
  ) {
    this.tenant = new Tenant(context, program.contents);
    this.calls = new Calls(context, this.tenant, () => shared.replica);
    this.readers = new LedgerReaders(context);
    this.storage = new Storage(context);
  }

  async run(): Promise<void> {
    await this.takeAll([...this.program.steps]);
    await this.checkAgain(true);
  }

  private async takeAll(steps: Step[]): Promise<void> {
    for (let step = steps.shift(); step; step = steps.shift()) {
      if (step.do !== "hold" && !isDisruption(step)) await this.take(step);
      else {
        const nested = steps.findIndex((it) => it.do === "hold" || it.do === "burst" || isDisruption(it));
        const span = steps.splice(0, Math.min(step.span ?? 0, nested < 0 ? Infinity : nested));
        await (step.do === "hold" ? this.hold(step, () => this.takeAll(span)) : this.disrupt(step, span));
      }
    }
  }

  private async take(step: Step): Promise<void> {
    const { context, calls, readers, tenant } = this;
    const { driver } = context.target;
    switch (step.do) {
      case "open":
      case "retry":
      case "read":
      case "peek":
      case "close":
      case "transfer":
      case "invalid": {
        const answer = (await calls.prepare(step))();
        // Any read may turn out to be of the held artifact, as one of equal contents or on a lease of equal id.
        const mayBeHeld = this.held !== undefined && ["read", "peek", "transfer", "invalid"].includes(step.do);
        if (mayBeHeld) this.held?.reads.push(answer);
        return this.send(answer, step.together || mayBeHeld);
      }
      case "withdraw":
        return driver.withdraw && this.send((await calls.principalOf(step)).withdraw(), step.together);
      case "change policy":
        return driver.changePolicy && this.send((await calls.principalOf(step)).changePolicy(), step.together);
      case "renew": {
        const tokens = await tenant.tokensOf(await calls.whoOf(step));
        return void tokens.push(await (await tenant.caller(await calls.whoOf(step))).renew());
      }
      case "damage":
        await tenant.artifacts.settled();
        return this.storage.damage((await calls.leaseOf(step)).artifact, step);
      case "delete":
        return context.hasRetention ? this.delete((await calls.leaseOf(step)).artifact, step) : undefined;
      case "upload again":
        return this.send(tenant.uploadAgain((await calls.leaseOf(step)).artifact), step.together);
      case "outlast":
        return context.hasRetention ? this.outlast(step) : undefined;
      case "repair":
        return this.storage.repair((await calls.leaseOf(step)).artifact);
      case "touch":
        await tenant.artifacts.settled();
        return this.storage.touch((await calls.leaseOf(step)).artifact, step);
      case "expire":
        return this.expire(step);
      case "burst":
        await this.drain();
        return void this.others.push(
          ...(await burst(
            context,
            (await calls.leaseOf(step)).by(await calls.principalOf({ ...step, there: false })),
            step,
          )),
        );
      case "replica":
        return this.shared.startReplica();
      case "page":
        return context.hasLedger
          ? readers.page(await calls.callerOf(step), (await calls.leaseOf(step)).caller, step)
          : undefined;
      case "look":
        return context.hasLedger ? readers.look(await calls.principalOf(step)) : undefined;
      case "subscribe":
        if (!context.hasLedger || !driver.stream) return;
        await readers.subscribe(
          await calls.callerOf(step),
          (await calls.leaseOf(step)).caller,
          step,
          this.underWay.size > 0,
        );
        return step.mirrored ? this.take({ do: "subscribe", by: (await calls.whoOf(step)) ^ 2 }) : undefined;
      case "stall":
      case "leave":
        return readers[step.do]();
    }
  }

  private async send(work: Promise<unknown>, together?: boolean): Promise<void> {
    // A set-up call that a crash cuts off is in the history as one that may have happened.
    const outcome = work.catch((error) =>
      error instanceof CutOff && !this.context.transport.trouble ? undefined : Promise.reject(error),
    );
    this.underWay.add(this.context.background(outcome));
    outcome.then(
      () => this.underWay.delete(outcome),
      () => {},
    );
    if (!together) await outcome;
    const { trouble } = this.context.transport;
    if (trouble) throw new Inconclusive(trouble.what);
  }

  private async drain(): Promise<void> {
    await Promise.all(this.underWay);
  }

  private async delete(artifact: Artifact, { together, there }: Step): Promise<void> {
    const owner = await this.calls.principalOf({ by: this.tenant.owned.get(artifact), there });
    // A file that others share may go with the last of them, so none is left damaged, or is damaged later.
    for (const it of this.tenant.owned.keys()) if (it.sha256 === artifact.sha256) await this.storage.spare(it);
    await this.send(owner.delete(artifact), together);
  }

  private async outlast({ collection }: StepOf<"outlast">): Promise<void> {
    const end = Math.max(...[...this.tenant.owned.keys()].map(({ time }) => time?.latestEnd ?? 0));
    if (end > now()) await this.context.waitUntil(end, "a second after the time of each artifact is up");
    if (collection && !this.held) await awaitCollection(this.context);
  }

  private async expire(step: StepOf<"expire">): Promise<void> {
    const { context, tenant } = this;
    const lease = tenant.leases.findLast(({ latestEnd }) => latestEnd > now() && latestEnd < now() + LONGEST_WAIT_MS);
    if (!lease) return;
    const onIt = { lease: tenant.leases.length - 1 - tenant.leases.indexOf(lease) };
    if (step.last && now() < lease.earliestEnd) {
      await context.waitUntil(lease.earliestEnd - LAST_USE_MS, `just before the ttl of ${lease.name} is over`);
      await this.take({ do: step.last, ...onIt });
    }
    await context.waitUntil(lease.latestEnd, `a second after the ttl of ${lease.name}`);
    await this.take({ do: "read", ...onIt });
  }

  /** Where passes cannot be held, the read merely runs beside the steps. */
  private async hold(step: StepOf<"hold">, meanwhile: () => Promise<void>): Promise<void> {
    const { context, calls } = this;
    await this.drain();
    const lease = await calls.leaseOf(step);
    const { artifact } = lease;
    const send = await calls.prepare({
      ...step,
      do: step.transfer ? "transfer" : step.peek ? "peek" : "read",
      there: false,
    });
    // Other cases may be reading equal contents, under the same id.
    if (!context.canHold || !artifact.binary.unique) return this.send(send(), true).then(meanwhile);

    const { waiting, release } = await hold(context, artifact);
    const [first, answered] = begin(context, send());
    const held = { reads: [first] };
    this.held = held;
    await this.send(first, true);
    await poll(async () => answered() || (await waiting()) > 0, context.timeouts.promptlyMs, context.signal);
    // A pass that waits may also be one of an earlier call that was hung up on.
    const begunBy = context.recorder.calls.some(({ outcome }) => outcome === "no answer") ? undefined : now();
    if (begunBy && !answered() && context.hasLedger && !step.transfer)
      await this.readers.expectStarted(await calls.principalOf(step));
    await meanwhile();
    const onIt = { lease: this.tenant.leases.length - 1 - this.tenant.leases.indexOf(lease) };
    if (step.again) for (const name of ["read", "retry"] as const) await this.take({ do: name, ...onIt });
    // A read that is refused is not held, and is to be dealt with before the release.
    await Promise.race([Promise.allSettled(held.reads.slice(1)), context.sleep(ARRIVAL_MS)]);
    const outlasted = now();
    this.held = undefined;
    await release();
    for (const answer of await Promise.all(held.reads)) {
      const waited = answer.artifact.id === artifact.id && !answer.operation.toReplica && answer.answeredAt > outlasted;
      const isHeld =
        answer.tool !== "transfer" || (context.settings.hooks.holdsTransfers && !answer.operation.bodiless);
      if (waited && isHeld)
        answer.operation.pass = {
          outlasted,
          begunBy: answer === (await first) && answer.sentAt === answer.firstSentAt ? begunBy : undefined,
        };
    }
  }

  private async disrupt(step: StepOf<"recreate" | "restart" | "crash">, span: Step[]): Promise<void> {
    const { context, shared } = this;
    await this.drain();
    const keepsStreams = step.do === "recreate" && context.target.driver.recreate !== undefined;
    await this.readers.settle(!keepsStreams);
    await shared.meeting.join();
    const steps = span.filter((it) => !["subscribe", "expire", "outlast", "replica"].includes(it.do));
    const disrupt = (): Promise<void> => shared.meeting.join(() => shared.disrupt(step.do));
    // New controllers must honour what is done through them, and a kill must lose nothing that came just before it.
    const work = (): Promise<void> =>
      keepsStreams && step.holding ? disrupt().then(() => this.takeAll(steps)) : this.takeAll(steps).then(disrupt);
    // A graceful stop would wait for the held pass.
    const holding = (keepsStreams || shared.kills(step.do)) && step.holding;
    await (holding ? this.hold({ do: "hold", span: 0, peek: holding === "peek" }, work) : work());
    this.disrupted = true;
    await this.checkAgain(false);
  }

  private async checkAgain(last: boolean): Promise<void> {
    await this.drain();
    await audit(this.tenant, this.others);
    if (this.context.hasLedger && this.disrupted) await this.readers.revisit(this.tenant.workspacesInUse);
    if (last) await this.readers.settle(true);
    if (last && this.context.hasRetention) await expectErased(this.context, [...this.tenant.owned.keys()]);
  }
}
