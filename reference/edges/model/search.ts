import { setImmediate as nextTurn } from "node:timers/promises";
import { Refusal } from "../../core/refusal.ts";
import type { TakeBlock } from "../../core/storage.ts";
import { readCursor, writeCursor } from "./cursor.ts";
import { Hits } from "./hits.ts";
import { LineSearch, OVERLAP_BYTES, STRETCH_BYTES } from "./line-search.ts";
import { literalMatcher, regexMatcher } from "./matchers.ts";
import type { Content, SearchInput } from "./schemas.ts";
import type { Source } from "./source.ts";
import { NOT_UTF8_NOTE } from "./text.ts";

const PIECE_BYTES = 4_096;
const TURN_MS = 5;
const MAX_REGEX_MS = 20_000;

export async function searchOutput(source: Source, input: SearchInput): Promise<Content> {
  const { output, pattern, regex = false, context_lines = 0, cursor } = input;
  const scope = JSON.stringify([output, pattern, regex]);
  const hits = new Hits(context_lines, cursor ? readCursor(scope, cursor).offset : 0);
  const search = new LineSearch(output, regex ? regexMatcher(pattern) : literalMatcher(pattern), hits);
  await (regex ? source.scanText(inTurns(search), "slow") : source.scanText((block) => search.take(block)));
  search.finish();

  const { total, earlier, shown, next } = hits;
  const notes = [`${total} of ${search.lines} lines ${total === 1 ? "matches" : "match"}.`];
  if (total === 0) notes.push("Case matters. To ignore it, set regex to true and begin the pattern with (?i).");
  if (shown > 0 && shown < total) notes.push(`These are matches ${earlier + 1}-${earlier + shown}.`);
  if (next !== undefined) notes.push(`For more, repeat the call with cursor "${writeCursor(scope, next)}".`);
  if (regex && search.hasLongLines) {
    notes.push(`In lines of over ${STRETCH_BYTES} bytes, a match of over ${OVERLAP_BYTES} bytes may be missed.`);
  }
  return {
    type: "text",
    text: [...hits.rows, ...(hits.isValid ? [] : [NOT_UTF8_NOTE]), `[${notes.join(" ")}]`].join("\n"),
  };
}

/** A regular expression is far slower than the hash, so other calls get their turns within a block, and it has a limit. */
function inTurns(search: LineSearch): TakeBlock {
  let spentMs = 0;
  let turnEndsAtMs = TURN_MS;
  return async (lent) => {
    const block = Buffer.from(lent);
    for (let at = 0; at < block.length; at += PIECE_BYTES) {
      const startedAt = performance.now();
      search.take(block.subarray(at, at + PIECE_BYTES));
      spentMs += performance.now() - startedAt;
      if (spentMs > MAX_REGEX_MS) {
        const cause = `The pattern took more than ${MAX_REGEX_MS / 1000} s.`;
        throw new Refusal("invalid_input", `${cause} Simplify it, or leave out regex: plain text is much quicker.`);
      }
      if (spentMs < turnEndsAtMs) continue;
      turnEndsAtMs = spentMs + TURN_MS;
      await nextTurn();
    }
    return true;
  };
}
