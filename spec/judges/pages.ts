import { z } from "zod";
import { Page } from "../schemas/ledger.ts";
import { differingFields, type Fields, type Finding, fieldsOf, finding, sameJson, show } from "./finding.ts";
import { cursorOf, type PageExchange, type Reply } from "./history.ts";
import { judgeContentType, judgeEnvelope, judgeShape, judgeStatus } from "./wire.ts";

/** The events have a judge of their own. */
const PageFrame = Page.extend({ items: z.array(z.unknown()) });

/** Judges a page by itself. `wellFormed` is false for a query that had to be refused. */
export function* judgePage(page: PageExchange, reply: Reply, wellFormed: boolean): Iterable<Finding> {
  const { outcome, data, items, after, limit } = page;
  if (page.excused) return;
  yield* judgeEnvelope("page.shape", reply, outcome);
  yield* judgeStatus("page.shape", reply, outcome);
  yield* judgeContentType(reply);
  if (outcome === "garbage") return;
  if (outcome !== "ok") return yield* differingFields("page.shape", fieldsOf(reply.body), { run_id: null });
  yield* judgeShape("page.shape", "a page", PageFrame, data);
  if (!wellFormed) return;

  const cursors = items.map(cursorOf);
  if (cursors.some((cursor, index) => cursor <= after || cursor < (cursors[index - 1] ?? 0))) {
    yield finding(
      "page.items",
      "a page's cursors are out of place",
      `rising, from above ${after}`,
      show(cursors.slice(0, 20)),
    );
  }
  if (items.length > limit)
    yield finding("page.limit", "a page is too long", `at most ${limit} events`, String(items.length));
  if (items.length === 0 && data.has_more === true) {
    yield finding("page.limit", "a page is empty although it says has_more", "at least one event", "none");
  }
  yield* differingFields("page.next-cursor", data, { next_cursor: items.at(-1)?.cursor ?? after });
}

/** Judges the pages that were read of a workspace by the whole ledger as it was read after them. */
export function* judgePagesInHindsight(pages: PageExchange[], ledger: Fields[]): Iterable<Finding> {
  const byCursor = new Map(ledger.map((event) => [cursorOf(event), event]));
  const firstSeenAt = new Map<number, number>();
  for (const { items, answeredAt } of pages) {
    for (const cursor of items.map(cursorOf))
      firstSeenAt.set(cursor, Math.min(firstSeenAt.get(cursor) ?? Infinity, answeredAt));
  }

  for (const { items, after, ofRun, sentAt, data } of pages) {
    const wasReadable = (event: Fields): boolean => (firstSeenAt.get(cursorOf(event)) ?? Infinity) < sentAt;
    const due = ledger.filter((event) => cursorOf(event) > after && (ofRun === undefined || event.run_id === ofRun));
    const given = new Set(items.map(cursorOf));
    const end = Math.max(after, ...given);

    const changed = items.find((item) => !sameJson(item, byCursor.get(cursorOf(item))));
    const stray = items.find((item) => ofRun !== undefined && item.run_id !== ofRun);
    if (stray) yield finding("page.run", "a run's page has another run's event", `run ${ofRun}`, show(stray));
    else if (changed) {
      yield finding(
        "ledger.immutable",
        "an event changed or went away",
        show(changed),
        show(byCursor.get(cursorOf(changed))),
      );
    }

    const skipped = due.find((event) => cursorOf(event) < end && !given.has(cursorOf(event)));
    if (skipped) {
      const requirement = wasReadable(skipped) ? "page.items" : "ledger.no-late-events";
      yield finding(
        requirement,
        `a page reached cursor ${end} without an event below that`,
        show(skipped),
        "not in the page",
      );
    }

    const further = due.filter((event) => cursorOf(event) > end);
    if (data.has_more === true ? further.length === 0 : further.some(wasReadable)) {
      yield finding(
        "page.has-more",
        `has_more is wrong after cursor ${end}`,
        show(!data.has_more),
        show(data.has_more),
      );
    }
  }
}
