import { number } from "../../../reports/text.ts";
import { cursorOf } from "../../../spec/judges/history.ts";
import { MAX_PAGE_LIMIT } from "../../../spec/limits.ts";
import type { Driver } from "../../targets/driver.ts";
import type { Target } from "../../targets/target.ts";
import { answerTo, Sample, TargetFault } from "../bench/sample.ts";
import { rounded } from "../bench/table.ts";
import { inTurns, repeat } from "../bench/timing.ts";
import { type Position, pageAt, subscribe } from "./ledger.ts";
import { judgedRound } from "./round.ts";

const FEW_EVENTS = 1_000;
/** Three for the workflow, and three for each child. */
const EVENTS_PER_PEEK = 12;
const ROUNDS = 300;
/** Two processes differ by a third on a busy machine. A scan of the ledger costs tens of times more. */
const MAX_RATIO = 2;

interface Filled {
  driver: Driver;
  events: number;
  middle: Position;
  nearEnd: Position;
  oneRun: Position;
}

/** The reference's cursors count a workspace's events, which tells where the middle is and that all are there. */
async function fill(target: Target, least: number): Promise<Filled> {
  const { driver } = target;
  const sample = await Sample.retain(target, 16);
  const count = Math.ceil(least / EVENTS_PER_PEEK);
  await repeat(() => judgedRound(sample, (lease) => lease.call("peek", sample.range(0))), { inFlight: 128, count });
  const { token } = sample;
  const nearEnd = { token, after: count * EVENTS_PER_PEEK - MAX_PAGE_LIMIT };
  const last = (await pageAt(driver, nearEnd)).at(-1);
  if (cursorOf(last) < least) throw new TargetFault(`${count} peeks left fewer than ${least} events.`);
  const oneRun = { token, after: 0, runId: String(last?.run_id) };
  return { driver, events: cursorOf(last), middle: { token, after: least >> 1 }, nearEnd, oneRun };
}

async function firstEvent(driver: Driver, position: Position): Promise<void> {
  const { socket, closed } = await subscribe(driver, position, () => socket.close());
  await answerTo("A subscription", closed);
}

const USES: Record<string, (ledger: Filled) => Promise<unknown>> = {
  "a page from the middle": ({ driver, middle }) => pageAt(driver, middle),
  "the last page": ({ driver, nearEnd }) => pageAt(driver, nearEnd),
  "one run's page": ({ driver, oneRun }) => pageAt(driver, oneRun),
  "a subscription": ({ driver, nearEnd }) => firstEvent(driver, nearEnd),
  "one run's subscription": ({ driver, oneRun }) => firstEvent(driver, oneRun),
};

/** Times the same uses of a long ledger and of a short one, each in a process of its own. */
export async function scale(target: Target, { events }: { events: number }): Promise<string[]> {
  const other = await target.copy();
  try {
    const [long, short] = [await fill(target, events), await fill(other, FEW_EVENTS)];
    // Filling has warmed one process more than the other.
    await Promise.all([target.restart("restart"), other.restart("restart")]);
    [long.driver, short.driver] = [target.driver, other.driver];
    const lines: string[] = [];
    for (const [name, use] of Object.entries(USES)) {
      const [longMs, shortMs] = await inTurns(
        () => use(long),
        () => use(short),
        ROUNDS,
      );
      const text = `${name} takes ${rounded(longMs / shortMs)} times as long with ${number(long.events)} events as with ${number(short.events)}: ${rounded(longMs)} ms against ${rounded(shortMs)} ms`;
      if (longMs > shortMs * MAX_RATIO) throw new TargetFault(`The cost grows with the ledger: ${text}.`);
      lines.push(text);
    }
    return lines;
  } finally {
    await other.close();
  }
}
