import { cut, type Fields, fieldsOf, finding, isObject, show } from "../../../spec/judges/finding.ts";
import { cursorOf } from "../../../spec/judges/history.ts";
import { judgeSameEvents, OUT_OF_STEP } from "../../../spec/judges/parity.ts";
import { CLOSE_TRY_AGAIN } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { Lacking, Late, Violation } from "../../engine/check.ts";
import { now, poll } from "../../targets/clock.ts";
import { within } from "../../targets/deadline.ts";
import { DriverFault, type StreamSocket } from "../../targets/driver.ts";
import { parseJson } from "../../targets/http.ts";
import { shortageIn } from "../../targets/shortage.ts";
import type { Caller } from "./caller.ts";
import { expectNo } from "./expect.ts";

/** A stream that goes round in circles, or without end, is cut off after this many events. */
const MOST_REPEATS = 1_000;
const MOST_EVENTS = 500_000;

/** A server that cannot even send its close frame drops the connection, and one that pings gives up on the silence. */
export const GIVING_UP_CODES = [1006, 1011];

export interface Subscribing {
  after?: number;
  runId?: string;
  /** Sent in place of the authenticate frame. */
  firstFrame?: string;
  /** It does not reconnect when the server sheds it. */
  staysClosed?: boolean;
}

/** A reader of the ledger over WebSocket. When the server sheds it as slow, it reconnects from its last cursor. */
export class Stream {
  readonly events: Fields[] = [];
  ready = false;
  closeCode?: number;
  private socket?: StreamSocket;
  private repeats = 0;
  private left = false;
  private lastFrameAt = 0;
  private wake = (): void => {};

  private constructor(
    private readonly caller: Caller,
    private readonly subscribing: Subscribing,
  ) {}

  /** Connects and sends the first frame, without waiting for an answer. */
  static async open(caller: Caller, subscribing: Subscribing = {}): Promise<Stream> {
    const { after, runId, firstFrame } = subscribing;
    const stream = new Stream(caller, subscribing);
    caller.context.defer(() => stream.close());
    await stream.connect();
    const how =
      firstFrame === undefined ? `after ${after ?? "nothing"}` : `with the first frame ${cut(firstFrame, 120)}`;
    caller.context.steps.add(`${caller.name}: subscribe to ${runId ? `run ${runId}` : "the workspace"}, ${how}`);
    return stream;
  }

  /** Connects and waits for `ready`, or for events that came without it. */
  static async ready(caller: Caller, subscribing?: Subscribing): Promise<Stream> {
    const stream = await Stream.open(caller, subscribing);
    await stream.expect("the ready frame", () => stream.ready || stream.events.length > 0, undefined, "stream.frames");
    return stream;
  }

  get cursor(): number | undefined {
    return this.events.length > 0 ? cursorOf(this.events.at(-1)) : this.subscribing.after;
  }

  /** Waits until the condition holds, the stream closes or the time is up, and tells whether it holds. */
  async until(condition: () => boolean, limitMs: number): Promise<boolean> {
    const { signal } = this.caller.context;
    const deadline = now() + limitMs;
    while (!condition() && this.closeCode === undefined && now() < deadline) {
      const news = new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      await within(deadline - now(), news, signal).catch(() => signal.throwIfAborted());
    }
    return condition();
  }

  async expect(what: string, condition: () => boolean, limitMs?: number, requirement?: RequirementId): Promise<void> {
    const waitMs = limitMs ?? this.caller.context.timeouts.promptlyMs;
    if (await this.until(condition, waitMs)) return;
    const state =
      this.closeCode === undefined ? `nothing in ${Math.round(waitMs)} ms` : `a close with code ${this.closeCode}`;
    throw new Late({
      requirement,
      message: `a stream did not bring ${what}`,
      kind: what.includes("event") ? OUT_OF_STEP : undefined,
      expected: what,
      actual: `${state}, after ${this.events.length} events`,
    });
  }

  has(event: Fields | undefined): boolean {
    return (
      !event ||
      this.events.findLast(({ cursor, run_id }) => cursor === event.cursor && run_id === event.run_id) !== undefined
    );
  }

  /** Waits for the last of these events, for as long as others keep coming, and then expects exactly these. */
  async expectExactly(expected: Fields[], requirement: RequirementId): Promise<void> {
    const { promptlyMs } = this.caller.context.timeouts;
    // One that is plainly wrong already need not be waited for.
    const done = (): boolean => this.events.length >= expected.length || this.cursorDiffers(expected);
    while (
      !(await this.until(done, promptlyMs)) &&
      this.closeCode === undefined &&
      now() - this.lastFrameAt < promptlyMs / 2
    );
    await this.expect(`the event with cursor ${cursorOf(expected[this.events.length])}`, done, 0, requirement).catch(
      (error) => {
        if (error instanceof Violation)
          error.breach.events = judgeSameEvents(requirement, "", expected, this.events)?.events;
        throw error;
      },
    );
    expectNo(judgeSameEvents(requirement, "the stream", expected, this.events));
  }

  pause(): void {
    this.socket?.pause();
    this.caller.context.steps.add("stop reading the stream");
  }

  resume(): void {
    this.socket?.resume();
    this.caller.context.steps.add("read the stream again");
  }

  /** Closes it as a step of the case. */
  leave(): void {
    this.close();
    this.caller.context.steps.add(`${this.caller.name}: close a stream`);
  }

  close(): void {
    this.left = true;
    this.socket?.close();
  }

  private cursorDiffers(expected: Fields[]): boolean {
    return this.events.at(-1)?.cursor !== expected[this.events.length - 1]?.cursor;
  }

  private async connect(): Promise<void> {
    const { context, target, token } = this.caller;
    const { runId, firstFrame } = this.subscribing;
    if (!target.driver.stream) throw new Lacking("the driver does not offer the ledger's streams");
    const listener = {
      frame: (text: string, binary?: boolean) => this.receive(text, binary),
      closed: (code: number) => this.closed(code),
    };
    let failure = "";
    let tries = 0;
    const tryToOpen = async (): Promise<boolean> => {
      this.socket = await within(
        context.timeouts.promptlyMs,
        target.driver.stream?.(listener, runId),
        context.signal,
      ).catch((error) => {
        if (error instanceof DriverFault || shortageIn(error)) throw error;
        failure = String(error?.message);
        return undefined;
      });
      // An overloaded server may refuse the upgrade for a while.
      return this.socket !== undefined || (!failure.includes("503") && ++tries > 1);
    };
    await poll(tryToOpen, context.timeouts.unavailableMs, context.signal);
    if (!this.socket) {
      throw new Late({
        requirement: "stream.frames",
        message: "a stream could not be opened",
        expected: "a WebSocket",
        actual: failure,
      });
    }
    if (this.left) return this.socket.close();
    this.socket.send(
      firstFrame?.replace("$TOKEN", token ?? "") ?? JSON.stringify({ type: "authenticate", token, after: this.cursor }),
    );
  }

  private receive(text: string, binary = false): void {
    const frame = parseJson(text);
    const { type, cursor, event } = fieldsOf(frame);
    const wrong = (message: string, expected: string): void =>
      this.caller.context.steps.report([finding("stream.frames", message, expected, show(frame ?? text))]);
    if (this.left) return;
    if (binary) wrong("a frame is binary", "a text frame");
    if (!isObject(frame)) wrong("a frame is not a JSON object", "JSON with a type");
    if (type === "ready") this.ready = true;
    if (type === "event") {
      if (!this.ready) wrong("an event came before the ready frame", '{"type":"ready"}');
      if (!isObject(event) || cursor !== event.cursor)
        wrong("a frame's cursor is not its event's", "the event, and its cursor");
      this.repeats += cursorOf(fieldsOf(event)) <= (this.cursor ?? 0) ? 1 : 0;
      this.lastFrameAt = now();
      if (this.events.push(fieldsOf(event)) > MOST_EVENTS || this.repeats > MOST_REPEATS) this.close();
    }
    this.wake();
  }

  private closed(code: number): void {
    const end = (): void => {
      this.closeCode = code;
      this.wake();
    };
    const shed =
      code === CLOSE_TRY_AGAIN &&
      !this.left &&
      this.subscribing.firstFrame === undefined &&
      !this.subscribing.staysClosed;
    if (shed) setTimeout(() => this.left || this.connect().catch(end), 10);
    else end();
  }
}
