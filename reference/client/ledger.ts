import { fieldsOf, show } from "../../spec/judges/finding.ts";
import { MAX_PAGE_LIMIT } from "../../spec/limits.ts";
import { ledgerPath } from "../../spec/protocol.ts";
import type { LedgerEvent } from "../../spec/schemas/ledger.ts";
import { ClientError } from "./errors.ts";
import { pause, Session, type SessionOptions } from "./session.ts";
import { type Connection, exchange } from "./transport.ts";

const POLL_MS = 250;

export interface EventsOptions extends Connection, SessionOptions {
  /** Only events above this cursor. */
  after?: number;
  /** Only this run's own events. */
  runId?: string;
  /** Goes on with new events until aborted, and by default waits for a server that is away however long it takes. */
  follow?: boolean;
}

/** The ledger in order. Each page is asked for from the last cursor seen, so a lost connection costs no event. */
export async function* events(options: EventsOptions): AsyncGenerator<LedgerEvent> {
  const { runId, follow, patienceMs = follow ? Number.POSITIVE_INFINITY : undefined } = options;
  const session = new Session({ ...options, patienceMs });
  let { after = 0 } = options;

  async function nextPage(signal: AbortSignal): Promise<{ items: LedgerEvent[]; hasMore: boolean }> {
    const path = `${ledgerPath("events", runId && encodeURIComponent(runId))}?after=${after}&limit=${MAX_PAGE_LIMIT}`;
    const { items, has_more } = await exchange(options, path, undefined, signal);
    if (!Array.isArray(items) || !items.every((item) => Number.isSafeInteger(fieldsOf(item).cursor)))
      throw new ClientError("bad_answer", `a page's items are ${show(items)}`);
    if (has_more === true && !items.some(({ cursor }) => cursor > after))
      throw new ClientError("bad_answer", `a page says has_more, but has no event after ${after}`);
    return { items, hasMore: has_more === true };
  }

  try {
    for (;;) {
      const { items, hasMore } = await session.retry(() => session.watch(nextPage));
      for (const event of items) {
        if (event.cursor <= after) continue;
        after = event.cursor;
        yield event;
      }
      if (hasMore) continue;
      if (!follow) return;
      await pause(POLL_MS);
    }
  } finally {
    session.stop();
  }
}
