import type { Exchange } from "./history.ts";

/** A Date header is cut to the second, and servers reuse one for a second or so. */
const DATE_STEP_MS = 1_000;
const DATE_STALE_MS = 1_500;
/** Two readings of one machine's clock differ by no more. */
const SAME_CLOCK_MS = 50;

/** Bounds on how far the server's clock is ahead of the harness's, from the Date headers of its answers. */
export function clockOffset(exchanges: Exchange[]): { least: number; most: number } {
  const dated = exchanges.flatMap(({ reply, sentAt, answeredAt }) =>
    reply?.date ? [{ date: reply.date, sentAt, answeredAt }] : [],
  );
  if (dated.length === 0) return { least: -SAME_CLOCK_MS, most: SAME_CLOCK_MS };
  const least = dated.reduce((most, { date, answeredAt }) => Math.max(most, date - answeredAt), -Infinity);
  const mostIfFresh = dated.reduce(
    (soonest, { date, sentAt }) => Math.min(soonest, date + DATE_STEP_MS - sentAt),
    Infinity,
  );
  // Where the harness's own clock explains the headers, a stale one can only have hidden that it is the server's too.
  const sameClock = least <= SAME_CLOCK_MS && mostIfFresh >= -DATE_STALE_MS;
  const most = sameClock ? Math.max(mostIfFresh, 0) : Math.max(mostIfFresh, least) + DATE_STALE_MS;
  return { least: least - SAME_CLOCK_MS, most: most + SAME_CLOCK_MS };
}
