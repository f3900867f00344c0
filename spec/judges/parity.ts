import type { RequirementId } from "../requirements.ts";
import type { Trace } from "../schemas/evidence.ts";
import { type Fields, type Finding, finding, sameJson, show } from "./finding.ts";

/** One fault shows as any of these, by where it strikes. */
export const OUT_OF_STEP = "events are missing, repeated or out of order";

const EVENTS_ON_EACH_SIDE = 2;

/** Finds the first place where two readings of a ledger, such as REST's and a stream's, part ways. */
export function judgeSameEvents(
  requirement: RequirementId,
  what: string,
  expected: Fields[],
  actual: Fields[],
): Finding | undefined {
  for (let index = 0; index < Math.max(expected.length, actual.length); index++) {
    const [wanted, got] = [expected[index], actual[index]];
    if (sameJson(wanted, got)) continue;
    const counts = `${actual.length} in place of ${expected.length} events`;
    const how =
      wanted?.cursor === got?.cursor
        ? "differs"
        : `has cursor ${show(got?.cursor)}, not ${show(wanted?.cursor)} (${counts})`;
    const found = finding(
      requirement,
      `event ${index + 1} of ${what} ${got ? how : `is missing (${counts})`}`,
      show(wanted),
      show(got),
    );
    const [from, to] = [Math.max(index - EVENTS_ON_EACH_SIDE, 0), index + EVENTS_ON_EACH_SIDE + 1];
    const events = { first: from + 1, expected: expected.slice(from, to), actual: actual.slice(from, to) };
    return { ...found, events, kind: wanted?.cursor === got?.cursor ? "an event differs" : OUT_OF_STEP };
  }
  return undefined;
}

/** Compares REST with the stream, in each ledger where both were read. */
export const judgeParity = (ledgers: Trace["ledgers"]): Finding[] =>
  ledgers.flatMap(({ rest, stream }) => (stream && judgeSameEvents("stream.replay", "the stream", rest, stream)) ?? []);
