import { hash, randomBytes, randomUUID } from "node:crypto";
import fc from "fast-check";
import { UsageError } from "../../../reports/usage-error.ts";
import { type Fields, fieldsOf, finding } from "../../../spec/judges/finding.ts";
import { type Exchange, runsOf } from "../../../spec/judges/history.ts";
import { EXPIRY_GRACE_MS, MAX_PAGE_LIMIT } from "../../../spec/limits.ts";
import type { Tool } from "../../../spec/protocol.ts";
import { Inconclusive, Lacking } from "../../engine/check.ts";
import { now } from "../../targets/clock.ts";
import { DriverFault } from "../../targets/driver.ts";
import { WallClock } from "../../targets/environment/wall-clock.ts";
import type { Target } from "../../targets/target.ts";
import type { CaseContext } from "../case/context.ts";
import { assume, expectThat } from "../case/expect.ts";
import { RetryingTransport } from "../case/retrying-transport.ts";
import { property } from "../check.ts";

const LONG_TTL_SECONDS = 60;
const SLACK_MS = 50;
/** libfaketime upsets some runtimes, so nothing but the end of a lease and the order of cursors is held against a target that runs on it. */
const UPSET = "the target does not work under libfaketime";

/** A process of its own where the target allows copies. Otherwise it is the case's, which is started afresh afterwards. */
async function startOn(context: CaseContext, clock: WallClock): Promise<Target> {
  const { target, settings } = context;
  const hasCopies = settings.capabilities.includes("copies");
  let started: Target | undefined;
  context.defer(async () => {
    const pids = started?.process?.tree.pids();
    if (!hasCopies) await target.restart("afresh").catch((error) => (context.lost = error));
    else await started?.close();
    clock.close(pids ?? []);
  });
  try {
    started = hasCopies ? await target.copy(clock.launch) : target;
    if (started === target) await target.restart("afresh", clock.launch);
    return started;
  } catch (error) {
    throw error instanceof UsageError ? new Lacking(UPSET) : error;
  }
}

interface Opened {
  opened: Exchange;
  ttl_seconds: number;
  read(): Promise<Exchange>;
  /** The runs of its workspace, in the order of their first cursors. */
  runs(): Promise<unknown[]>;
}

/** Its calls stay out of the case's history, whose judges assume a clock that does not step. */
async function callerOf(context: CaseContext, { driver }: Target): Promise<(ttlSeconds: number) => Promise<Opened>> {
  const transport = new RetryingTransport(context.timeouts, context.signal, { unavailable: 0, dropped: 0 });
  const [workspace, bytes] = [randomUUID(), randomBytes(100)];
  const setUp = <Value>(send: () => Promise<Value>): Promise<Value> =>
    transport.control("setting up", send).catch((error) => {
      throw error instanceof Inconclusive || error instanceof DriverFault ? new Lacking(UPSET) : error;
    });
  const token = await setUp(() => driver.grant(workspace, randomUUID()));
  const { artifact_id } = await setUp(() => driver.retain(workspace, bytes, "application/octet-stream"));
  const call = async (tool: Tool, label: string, fields: Fields): Promise<Exchange> => {
    const input = { schema_version: 1, artifact_sha256: hash("sha256", bytes), ...fields };
    const send = () => driver.call({ tool, token, input, revision: context.revision });
    const answer = await transport.exchange(tool, send, (exchange) => exchange);
    context.steps.add(`${tool} ${label} → ${answer.outcome}`);
    if (answer.outcome !== "ok" && answer.outcome !== "scope_denied") throw new Lacking(UPSET);
    return answer;
  };
  const runs = async (): Promise<unknown[]> => {
    const send = async () => (await driver.page?.(token, { limit: String(MAX_PAGE_LIMIT) })) ?? { body: undefined };
    const { items } = (await transport.exchange("a page", send, (exchange) => exchange)).data;
    return [...runsOf(Array.isArray(items) ? items.map(fieldsOf) : []).keys()];
  };
  return async function open(ttl_seconds: number) {
    const [lease_id, name] = [randomUUID(), `a lease of ${ttl_seconds} s`];
    const opened = await call("open_read", name, { lease_id, artifact_id, byte_length: bytes.length, ttl_seconds });
    assume(opened.outcome === "ok", "an open took longer than its ttl: try --time-scale");
    return { opened, ttl_seconds, runs, read: () => call("read_range", name, { lease_id, offset: 0, length: 1 }) };
  };
}

export const CLOCK_STEP_CHECKS = [
  property({
    id: "a-step-of-the-clock",
    covers: ["lease.clock-step"],
    alsoTests: ["ledger.no-late-events"],
    tries: "a step of the clock",
    requires: ["libfaketime"],
    cost: ["own start"],
    given: fc.noShrink(fc.integer({ min: 2 * LONG_TTL_SECONDS, max: 3_600 })),
    cases: 1,
    async run(context, seconds) {
      const clock = new WallClock();
      const target = await startOn(context, clock);
      const open = await callerOf(context, target);
      const step = async (by: number): Promise<void> => {
        const fault = clock.step(by);
        await fault.inject(target);
        context.steps.add(`from now on, ${fault.description}`);
      };
      const [long, short] = [await open(LONG_TTL_SECONDS), await open(context.ttl(1))];

      await step(seconds);
      const early = await long.read();
      const seen = context.hasLedger ? await long.runs() : [];
      await step(-seconds);
      const end = short.opened.answeredAt + short.ttl_seconds * 1000 + EXPIRY_GRACE_MS + SLACK_MS;
      await context.waitUntil(end, "the short lease has ended");
      const late = await short.read();

      const before = context.hasLedger ? await long.runs() : [];
      const inserted = before.slice(0, before.indexOf(seen.at(-1)) + 1).find((run) => !seen.includes(run));
      if (inserted) {
        const message = "after a step back of the clock, an event appears below a cursor that was seen";
        context.steps.report([finding("ledger.no-late-events", message, "a higher cursor", `run ${inserted}`)]);
      }
      assume(early.answeredAt < long.opened.sentAt + LONG_TTL_SECONDS * 1000, "the machine stalled");
      expectThat(early.outcome === "ok", "a step forward ended a lease", "ok", early.outcome);
      expectThat(late.outcome !== "ok", "a step back stretched a lease", "scope_denied", late.outcome);

      const { reply, data } = (await open(LONG_TTL_SECONDS)).opened;
      const shown = [reply?.date ?? now(), (Number(data.expires_at_epoch) - LONG_TTL_SECONDS) * 1000];
      if (!shown.some((time) => time < now() - (seconds * 1000) / 2))
        throw new Lacking("neither the target's Date header nor the end of a lease showed the step");
    },
  }),
];
