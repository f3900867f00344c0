import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { fieldsOf } from "../../../spec/judges/finding.ts";
import { type Exchange, outcomeOf, type Reply } from "../../../spec/judges/history.ts";
import type { Observations } from "../../../spec/schemas/report.ts";
import { Inconclusive } from "../../engine/check.ts";
import { now } from "../../targets/clock.ts";
import { KeptConnectionClosed } from "../../targets/connections.ts";
import { TimedOut, within } from "../../targets/deadline.ts";
import { ControlError, DriverFault } from "../../targets/driver.ts";
import { shortageIn } from "../../targets/shortage.ts";
import type { Timeouts } from "../../targets/timeouts.ts";

/** A full listen queue can reset a new connection, and a driver does not tell new ones from kept ones. */
const MOST_DROPS = 2;
const MOST_CLOSED_CONNECTIONS = 20;

/** A request that the target never answered. */
export interface Trouble {
  kind: "hung" | "unavailable" | "dropped";
  what: string;
}

/** Stops what was waiting for a set-up call that got no answer. */
export class CutOff extends Inconclusive {}

/** Stops what needed a set-up call that the target refused. */
export class SetUpRefused extends Inconclusive {}

export interface SendOptions {
  hangUp?: AbortSignal;
  /** The server may drop the connection in place of an answer. */
  mayDrop?: boolean;
  /** The server may be `unavailable` for as long as it likes. */
  mayBeBusy?: boolean;
}

function newWaiting(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

export type Retries = NonNullable<Observations["retries"]>;

type Try<Value> = { value: Value } | { error: unknown };

/** One case's way to the target. It bounds every wait, and tries again where the spec lets a server ask for that. */
export class RetryingTransport {
  trouble?: Trouble;
  /** Set while the case itself has the target down, so that silence is no trouble. */
  down = false;
  /** Set from the start of a storage failure until the next restart. Any request may then be refused in any way. */
  storageFails = false;
  /** Calls have been given up, so a silence may be the harness's own doing. */
  hasAbandoned = false;
  private readonly pending = new Set<Promise<unknown>>();
  private waiting = newWaiting();

  constructor(
    private readonly timeouts: Timeouts,
    private readonly signal: AbortSignal,
    /** Counts for the whole run. */
    private readonly retries: Retries,
  ) {}

  /** Sends a request of the protocol. Each try goes to `record`, and the last is returned. */
  exchange<Recorded>(
    what: string,
    send: () => Promise<Reply>,
    record: (exchange: Exchange, silence?: string) => Recorded,
    manner: SendOptions = {},
  ): Promise<Recorded> {
    return this.persist(what, send, manner, (tried, sentAt) => {
      const reply = "value" in tried ? tried.value : undefined;
      const outcome = outcomeOf(reply);
      const data = outcome === "ok" ? fieldsOf(fieldsOf(reply?.body).data) : {};
      const silence = "error" in tried ? describe(tried.error) : undefined;
      const excused = this.storageFails && outcome !== "ok";
      const recorded = record({ sentAt, answeredAt: now(), reply, outcome, data, excused }, silence);
      return {
        busy: outcome === "unavailable" && !manner.mayBeBusy,
        answered: reply !== undefined,
        result: () => recorded,
      };
    });
  }

  /** Makes a set-up call. Its failure is no violation of the protocol, so it leaves the case inconclusive. */
  control<Value>(what: string, send: () => Promise<Value>): Promise<Value> {
    return this.persist(what, send, {}, (tried) => {
      if ("value" in tried) return { answered: true, result: () => tried.value };
      const { error } = tried;
      const answered = error instanceof ControlError;
      const result = (): never => {
        throw answered ? new SetUpRefused(error.message) : new CutOff(`${what} got no answer: ${describe(error)}`);
      };
      return { answered, busy: answered && error.status === 503, result };
    });
  }

  /** Stops waiting for all that is under way. */
  abandon(): void {
    this.hasAbandoned = true;
    this.waiting.abort(new Error("the harness stopped waiting"));
    this.waiting = newWaiting();
  }

  async settled(): Promise<void> {
    while (this.pending.size > 0) await Promise.allSettled(this.pending);
  }

  private persist<Value, Result>(
    what: string,
    send: () => Promise<Value>,
    { hangUp = this.waiting.signal, mayDrop }: SendOptions,
    judge: (tried: Try<Value>, sentAt: number) => { answered: boolean; busy?: boolean; result(): Result },
  ): Promise<Result> {
    const tryUntilAnswered = async (): Promise<Result> => {
      if (this.trouble) throw new CutOff(this.trouble.what);
      const began = now();
      for (let drops = 0, closed = 0, pauseMs = 2; ; pauseMs = Math.min(pauseMs * 2, 250)) {
        this.signal.throwIfAborted();
        const sentAt = now();
        const tried = await this.tryOnce(send, hangUp);
        const { answered, busy, result } = judge(tried, sentAt);
        if ((answered && !busy) || this.down || this.storageFails || hangUp.aborted || (mayDrop && !answered))
          return result();
        const wasKept = "error" in tried && (tried.error as Error)?.name === KeptConnectionClosed.name;
        if (answered) this.trouble ??= this.ifBusyTooLong(what, began);
        else if (!wasKept || ++closed > MOST_CLOSED_CONNECTIONS) this.trouble ??= this.ifSilent(what, tried, ++drops);
        if (this.trouble) return result();
        this.retries[answered ? "unavailable" : "dropped"] += 1;
        await delay(pauseMs * (0.5 + Math.random()));
      }
    };
    const settling = tryUntilAnswered();
    const forget = (): boolean => this.pending.delete(settling);
    this.pending.add(settling);
    settling.then(forget, forget);
    return settling;
  }

  private ifBusyTooLong(what: string, since: number): Trouble | undefined {
    const { unavailableMs } = this.timeouts;
    if (now() - since <= unavailableMs) return undefined;
    return { kind: "unavailable", what: `${what}: nothing but unavailable for ${unavailableMs / 1000} s` };
  }

  private ifSilent(what: string, tried: Try<unknown>, drops: number): Trouble | undefined {
    const error = "error" in tried ? tried.error : undefined;
    const hung = error instanceof TimedOut;
    return hung || drops > MOST_DROPS
      ? { kind: hung ? "hung" : "dropped", what: `${what}: ${describe(error)}` }
      : undefined;
  }

  private async tryOnce<Value>(send: () => Promise<Value>, hangUp: AbortSignal): Promise<Try<Value>> {
    try {
      return { value: await within(this.timeouts.hungMs, send(), hangUp) };
    } catch (error) {
      this.signal.throwIfAborted();
      if (error instanceof DriverFault) throw error;
      const shortage = shortageIn(error);
      if (shortage) throw shortage;
      return { error };
    }
  }
}

const describe = (error: unknown): string => (error instanceof Error && error.message) || String(error);
