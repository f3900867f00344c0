import type { Fields } from "../../../spec/judges/finding.ts";
import { cursorOf, isLast, runsOf } from "../../../spec/judges/history.ts";
import { isOver, ruleOfLastEvent, ruleOfRun } from "../../../spec/judges/ledger.ts";
import { judgeSameEvents } from "../../../spec/judges/parity.ts";
import { CLOSE_REFUSED } from "../../../spec/protocol.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import { Late } from "../../engine/check.ts";
import { now, poll } from "../../targets/clock.ts";
import { type Caller, newId } from "../case/caller.ts";
import type { CaseContext } from "../case/context.ts";
import { expectNo, expectThat } from "../case/expect.ts";
import { GIVING_UP_CODES, Stream } from "../case/stream.ts";
import { above } from "../checks/support/following.ts";
import { accessUpTo } from "../model/access.ts";
import { HistoryIndex } from "../model/history-index.ts";
import type { StepOf } from "./program.ts";

interface Subscription {
  stream: Stream;
  caller: Caller;
  sentAt: number;
  after?: number;
  runId?: string;
  /** The last cursor that was stored when it began. */
  stored: number;
  /** Calls were under way when it began. */
  racing: boolean;
  stalled?: boolean;
}

/** A program's pages and streams. The recorder judges each page, and this holds each stream to the ledger. */
export class LedgerReaders {
  private subscriptions: Subscription[] = [];
  /** The last reading of each workspace, from which steps pick cursors and runs. */
  private readonly known = new Map<string, Fields[]>();

  constructor(private readonly context: CaseContext) {}

  async page(caller: Caller, owner: Caller, { from, limit, run }: StepOf<"page">): Promise<void> {
    const { after, runId } = await this.choose(caller, owner, from, run);
    await caller.page({ ...(after !== undefined && { after }), ...(limit && { limit }) }, runId);
  }

  /** Every call that has been answered has its last event by now. */
  async look({ workspace }: Caller): Promise<void> {
    const answered = this.context.recorder.calls.filter(
      (call) => call.actor?.workspace === workspace && call.runId && call.outcome !== "unavailable" && isOver(call),
    );
    const events = await this.read(workspace);
    const [started, ended] = [events, events.filter(isLast)].map(runsOf);
    const late = answered.find(({ runId }) => !ended?.has(runId));
    const requirement = late && (started?.has(late.runId) ? ruleOfLastEvent : ruleOfRun)(late);
    expectThat(
      !late,
      `the last event of ${late?.tool} is not readable after its response`,
      "completed or failed",
      "none",
      requirement,
    );
  }

  /** Asks in each way for old runs, which a server may look up in an index that it rebuilds when it starts. */
  async revisit(workspaces: string[]): Promise<void> {
    for (const workspace of workspaces) {
      const auditor = await this.context.auditorOf(workspace);
      const runs = [...runsOf(await this.read(workspace)).keys()].map(String);
      const chosen = new Set([runs[0], runs[runs.length >> 1], runs.at(-1)].flatMap((it) => it ?? []));
      await Promise.all([...chosen].map((runId) => this.context.recorder.page(auditor, {}, runId, true)));
      if (runs.length > 0 && auditor.target.driver.stream)
        await this.subscribe(auditor, auditor, { do: "subscribe", run: -1 }, false);
    }
  }

  /** A pass is being held, so its read has started. */
  async expectStarted({ workspace }: Caller): Promise<void> {
    const { timeouts, signal } = this.context;
    const started = async (): Promise<boolean> =>
      [...runsOf(await this.read(workspace)).values()].some(
        (run) => run[0]?.tool === "read_range" && !run.some(isLast),
      );
    if (await poll(started, timeouts.promptlyMs, signal)) return;
    throw new Late({
      requirement: "ledger.started-early",
      message: "a read has no started event while its pass is under way",
      expected: "started",
      actual: "no event",
    });
  }

  async subscribe(caller: Caller, owner: Caller, { from, run }: StepOf<"subscribe">, racing: boolean): Promise<void> {
    const chosen = await this.choose(caller, owner, from, run);
    const [sentAt, stored] = [now(), cursorOf(this.known.get(caller.workspace)?.at(-1))];
    const stream = await Stream.open(caller, chosen);
    this.subscriptions.push({ stream, caller, sentAt, stored, racing, ...chosen });
    await stream.expect(
      "the ready frame",
      () => stream.ready || stream.events.length > 0 || stream.closeCode !== undefined,
      undefined,
      "stream.frames",
    );
  }

  stall(): void {
    const newest = this.subscriptions.at(-1);
    newest?.stream.pause();
    if (newest) newest.stalled = true;
  }

  leave(): void {
    this.subscriptions.pop()?.stream.leave();
  }

  /** Holds each stream to the ledger as it is now. With `end`, they are closed afterwards. */
  async settle(end: boolean): Promise<void> {
    const all = this.subscriptions;
    if (end) this.subscriptions = [];
    if (all.length === 0) return;
    const index = new HistoryIndex(this.context.history.operations.filter(({ kind }) => kind !== "call"));
    await Promise.all(
      all.map((it) => this.context.apart(this.judge(it, index)).finally(() => end && it.stream.close())),
    );
  }

  private async judge(subscription: Subscription, index: HistoryIndex): Promise<void> {
    const { stream, caller, sentAt, after, runId, stalled } = subscription;
    if (stalled) stream.resume();
    const access = caller.actor && accessUpTo(index, caller.actor, now());
    if (!access || (access.withdrawnBy ?? Infinity) < sentAt) {
      await stream.expect(
        "a close",
        () => stream.closeCode !== undefined || stream.events.length > 0,
        undefined,
        "stream.refused",
      );
      expectThat(
        stream.events.length === 0,
        "a stream that had to be refused carries an event",
        "none",
        stream.events[0],
        "stream.refused",
      );
      // With no token at all, the first frame is malformed.
      const code = caller.token === undefined ? CLOSE_REFUSED : stream.closeCode;
      return expectThat(
        code === CLOSE_REFUSED,
        "the stream closed with another code",
        String(CLOSE_REFUSED),
        code,
        "stream.refused",
      );
    }
    const dueIn = async (): Promise<Fields[]> =>
      above(await this.read(caller.workspace), after).filter(({ run_id }) => !runId || run_id === runId);
    let due = await dueIn();
    const blame = (): RequirementId => {
      const wrongAt = due.find((event, place) => stream.events[place]?.cursor !== event.cursor);
      if (runId || stalled) return runId ? "stream.run" : "stream.slow-reader";
      if (wrongAt && cursorOf(wrongAt) <= subscription.stored) return "stream.replay";
      return subscription.racing ? "stream.handover" : "stream.live";
    };
    if (access.untouched) {
      const arrived = (): boolean =>
        stream.has(due.at(-1)) || (stalled === true && GIVING_UP_CODES.includes(stream.closeCode ?? 0));
      // A stream with a backlog may take longer, for as long as events keep coming.
      for (
        let carried = -1;
        !arrived() && carried < stream.events.length;
        await stream.until(arrived, this.context.timeouts.liveEventMs * (blame() === "stream.live" ? 1 : 2.5))
      )
        carried = stream.events.length;
      await stream.expect("the last event of a call", arrived, 0, blame());
    }
    const carried = [...stream.events];
    // A call that was hung up on may have ended meanwhile.
    if (carried.length > due.length) due = await dueIn();
    expectNo(judgeSameEvents(blame(), "the stream", due.slice(0, carried.length), carried));
    const later = new Set<unknown>(
      this.context.recorder.calls.filter((it) => it.sentAt > (access.withdrawnBy ?? Infinity)).map((it) => it.runId),
    );
    const leaked = carried.find(({ run_id }) => later.has(run_id));
    expectThat(
      !leaked,
      "a stream outlives its grant",
      "no event recorded after the withdrawal",
      leaked,
      "stream.withdrawn",
    );
  }

  private async read(workspace: string): Promise<Fields[]> {
    const known = this.known.get(workspace) ?? [];
    const fresh = await (await this.context.auditorOf(workspace)).events({ after: cursorOf(known.at(-1)) });
    const events = [...known, ...fresh];
    if (events.length >= (this.known.get(workspace)?.length ?? 0)) this.known.set(workspace, events);
    return events;
  }

  /** The run is one of the owner's workspace, which may be foreign to the caller. */
  private async choose(
    caller: Caller,
    owner: Caller,
    from?: number,
    run?: number,
  ): Promise<{ after?: number; runId?: string }> {
    const events = await this.read(caller.workspace);
    const runs = run === undefined ? [] : [...runsOf(await this.read(owner.workspace)).keys()];
    return {
      after:
        from === undefined
          ? undefined
          : from < 0
            ? cursorOf(events.at(-1)) - from
            : cursorOf(events.at(-1 - (from % (events.length + 1)))),
      runId:
        run === -2
          ? newId()
          : runs.length > 0
            ? String(runs.at(run === -1 ? 0 : -1 - ((run ?? 0) % runs.length)))
            : undefined,
    };
  }
}
