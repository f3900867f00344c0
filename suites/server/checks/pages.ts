import fc from "fast-check";
import { MIB } from "../../../fixtures/generators/binary.ts";
import type { Fields } from "../../../spec/judges/finding.ts";
import { cursorOf, runsOf } from "../../../spec/judges/history.ts";
import { judgeSameEvents } from "../../../spec/judges/parity.ts";
import { DEFAULT_PAGE_LIMIT, MAX_PAGE_LIMIT } from "../../../spec/limits.ts";
import { keepBusy, upTo } from "../../targets/loops.ts";
import { type Caller, newId } from "../case/caller.ts";
import {
  assume,
  expectNo,
  expectOutcome,
  expectRefusal,
  expectSuccess,
  expectThat,
  WITHDRAWN,
} from "../case/expect.ts";
import { property } from "../check.ts";
import { BOTH, every, fixed, SMALL, sweeps } from "./support/shapes.ts";
import { calls, makeCall, makeCalls, SIMPLE_CALL_KINDS } from "./support/traffic.ts";

// The recorder judges each page by itself, and again by the whole ledger at the end of its case.

/** Follows `next_cursor` and `has_more`, as a client would. */
async function walk(reader: Caller, query: { after?: number; limit?: number }, runId?: string): Promise<Fields[]> {
  const events: Fields[] = [];
  for (let next = query, more = true; more; ) {
    const { items, data } = await expectPage(reader, next, runId);
    events.push(...items);
    more = data.has_more === true && Number(data.next_cursor) > (next.after ?? 0);
    next = { ...query, after: Number(data.next_cursor) };
  }
  return events;
}

async function expectPage(reader: Caller, query: Record<string, number>, runId?: string) {
  const page = await reader.page(query, runId);
  expectSuccess(
    page,
    runId ? "page.run" : "limit" in query && query.limit === MAX_PAGE_LIMIT ? "page.limit" : "page.items",
  );
  return page;
}

const MALFORMED = [
  ...["0", "-1", "201", "1000000", "4294967297", "abc", "1.5", "5x", "0x10", "true", "NaN"].map((limit) => ({ limit })),
  ...["-1", "abc", "1.5", "5x", "0x10", "null", "Infinity", "1 OR 1=1"].map((after) => ({ after })),
] as Record<string, string>[];

export const PAGE_CHECKS = [
  property({
    id: "pages-from-any-cursor",
    covers: ["page.items", "page.shape", "page.limit", "page.has-more", "page.next-cursor"],
    given: fc.record({
      all: calls(3),
      limit: fc.integer({ min: 1, max: 12 }),
      from: fc.nat(30),
      off: fc.integer({ min: -1, max: 1 }),
    }),
    examples: [1, 2, 3].map((limit) => ({ all: ["read" as const], limit, from: 0, off: 0 })),
    async run(context, { all, limit, from, off }) {
      const { owner, lease } = await context.leased(SMALL);
      await makeCalls(lease, all);
      const events = await owner.events();
      const cursors = [0, ...events.map(cursorOf)];
      assume(events.length > 0, "the ledger is empty");
      // From any cursor or gap; then so that one event is left over, none is, and the page is empty; then from none.
      const starts = [
        Math.max((cursors[from % cursors.length] ?? 0) + off, 0),
        cursors.at(-limit - 2),
        cursors.at(-limit - 1),
        cursors.at(-1),
        undefined,
      ];
      for (const after of starts) {
        const { items } = await expectPage(owner, after === undefined ? { limit } : { after, limit });
        const due = events.filter((event) => cursorOf(event) > (after ?? 0));
        expectNo(judgeSameEvents("page.items", "the page", due.slice(0, Math.max(items.length, 1)), items));
      }
    },
  }),

  property({
    id: "a-ledger-of-many-pages",
    covers: ["page.limit", "page.items", "page.has-more", "page.next-cursor"],
    cost: ["much work"],
    ...fixed,
    async run(context) {
      const owner = await context.grant();
      await expectPage(owner, {});
      const lease = await owner.open(await owner.retain({ size: 100 }));
      await keepBusy(4, upTo(context.hasPeek ? 40 : 160), () => makeCall(lease, "peek"));
      const events = await owner.events();
      for (const query of [
        {},
        { limit: MAX_PAGE_LIMIT },
        { limit: MAX_PAGE_LIMIT - 1 },
        { limit: DEFAULT_PAGE_LIMIT + 1 },
      ]) {
        const walked = await walk(owner, query);
        // Where the walk ends early, the recorder has found which field misled it.
        expectNo(judgeSameEvents("page.items", "the pages", events.slice(0, walked.length), walked));
      }
      const last = cursorOf(events.at(-1));
      await expectPage(owner, { after: cursorOf(events.at(-MAX_PAGE_LIMIT - 1)), limit: MAX_PAGE_LIMIT });
      for (const after of [last + 1, last + 2 ** 31, last + 2 ** 32 - 5, Number.MAX_SAFE_INTEGER])
        await expectPage(owner, { after });
    },
  }),

  property({
    id: "paging-while-calls-finish",
    covers: ["ledger.no-late-events", "ledger.cursors"],
    given: fc.record({ size: fc.constantFrom<number>(20_000, 300_000), all: calls(8) }),
    examples: [20_000, MIB].map((size) => ({
      size,
      all: [...SIMPLE_CALL_KINDS, ...SIMPLE_CALL_KINDS, "read" as const, "read" as const],
    })),
    async run(context, { size, all }) {
      const { owner, lease } = await context.leased({ size });
      let calling = true;
      const seen: Fields[] = [];
      const follow = async (): Promise<number> => seen.push(...(await owner.events({ after: cursorOf(seen.at(-1)) })));
      const following = context.background(keepBusy(1, () => calling, follow));
      await Promise.all(all.map((kind) => makeCall(lease, kind))).finally(() => {
        calling = false;
      });
      await following;
      const cursors = new Set(seen.map(cursorOf));
      const late = (await owner.events()).find(
        (event) => cursorOf(event) < cursorOf(seen.at(-1)) && !cursors.has(cursorOf(event)),
      );
      expectThat(!late, "an event appeared below a cursor that a reader had passed", "none", late);
    },
  }),

  property({
    id: "malformed-queries",
    covers: ["page.query", "page.shape"],
    ...sweeps(BOTH, () => MALFORMED),
    async run(context, { on: ofRun, each: queries }) {
      const { owner, lease } = await context.leased(SMALL);
      const runId = ofRun ? lease.opened?.runId : undefined;
      await expectPage(owner, { after: 0, limit: 1 }, runId);
      for (const query of queries) {
        const page = await owner.page(query, runId);
        context.goOnAfter("page.query", () =>
          expectRefusal({ ...page, asked: `${page.asked} by ${Object.keys(query)}` }, "invalid_input"),
        );
      }
    },
  }),

  property({
    id: "pages-without-a-grant",
    covers: ["page.access", "page.shape"],
    ...every({ ofRun: BOTH, warm: BOTH }),
    async run(context, { ofRun, warm }) {
      const { owner, lease } = await context.leased(SMALL);
      const runId = ofRun ? lease.opened?.runId : undefined;
      if (warm) await expectPage(owner, {}, runId);
      expectRefusal(await owner.withForgedToken(undefined, "no token").page({}, runId), "unauthenticated");
      expectRefusal(
        await owner.withForgedToken(`0a${owner.token}`, "an unknown token").page({}, runId),
        "unauthenticated",
      );
      await owner.withdraw();
      expectRefusal(await owner.page({}, runId), WITHDRAWN);
    },
  }),

  property({
    id: "pages-of-one-run",
    covers: ["page.run"],
    alsoTests: ["page.items"],
    given: fc.record({
      all: calls(2),
      limit: fc.integer({ min: 1, max: 4 }),
      mostRuns: fc.integer({ min: 1, max: 4 }),
    }),
    examples: [1, 50].map((limit) => ({
      all: ["read" as const, "peek" as const, "refused close" as const],
      limit,
      mostRuns: 10,
    })),
    async run(context, { all, limit, mostRuns }) {
      const { owner, lease } = await context.leased(SMALL);
      await makeCalls(lease, all);
      const [colleague, namesake] = [await owner.colleague(), await owner.namesake()];
      const runs = [...runsOf(await owner.events())].slice(0, mostRuns);
      for (const [runId, run] of runs) {
        expectNo(judgeSameEvents("page.run", "the run's pages", run, await walk(colleague, { limit }, String(runId))));
      }
      const foreign = runs.map(([runId]) => namesake.page({}, String(runId)));
      for (const page of await Promise.all([...foreign, owner.page({}, newId())])) {
        expectOutcome(page, ["ok", "scope_denied"]);
        expectThat(page.items.length === 0, "a foreign or unknown run has events", "none", page.items[0]);
      }
    },
  }),
];
