import type { Fields } from "../finding.ts";
import { roleOf } from "./labels.ts";
import { type Remarks, type Stated, wordsOfName } from "./remarks.ts";

const CURSOR = /cursor|token|continu|next|resume|bookmark|marker|after/;
const NO_VALUE = /^(|no|none|null|nil|false|undefined|n\/a|-|-1|end|eof)$/i;
const DIRECTS = /next|continu|resum|again|\b(use|call|pass|try|set)\b/i;
const USUAL_STARTS = ["offset", "start", "start line", "start index", "page"];

const escaped = (name: string): string =>
  wordsOfName(name)
    .replace(/[^\w ]/g, ".")
    .replace(/(?<=\w{3})s\b/g, "");

/** Whatever in an answer could be a cursor for that argument, the likeliest first. */
export function cursorsIn({ tokens }: Remarks, argument: string): Stated<string | number>[] {
  const name = new RegExp(escaped(argument));
  const rank = ({ slot, value, sentence }: Stated<string | number>): number =>
    (/next/.test(slot) ? 2 : 0) +
    (name.test(slot) ? 3 : CURSOR.test(slot) ? 1 : 0) +
    (sentence !== undefined && CURSOR.test(sentence) && `${value}`.length > 5 ? 0.5 : 0) -
    (/prev/.test(slot) ? 9 : 0);
  return tokens.filter((it) => rank(it) > 0 && !NO_VALUE.test(`${it.value}`)).sort((a, b) => rank(b) - rank(a));
}

/** The cursor that an answer hands on: where first contact found it, or else after the argument's name and a sign. */
export function cursorIn(remarks: Remarks, argument: string, slot: string | undefined): string | number | undefined {
  const cursors = cursorsIn(remarks, argument);
  const named = new RegExp(`${escaped(argument)}["'\`]?[=:"'\`]+\\s*["'\`]?@$`);
  const isInProse = slot === undefined || slot.endsWith("@");
  return (cursors.find((it) => it.slot === slot) ?? cursors.find((it) => isInProse && named.test(it.slot)))?.value;
}

/** The value that an answer tells the caller to give an argument next. */
function directionFor({ numbers }: Remarks, name: string): number | undefined {
  const inField = new RegExp(`(^| )(next|continue|continuation|resume)( \\w+)? ${name}$`);
  const inProse = new RegExp(`(^|\\W)${name}\\W*((of|to|at)\\W+)?@`);
  const directs = (stated: Stated<number>): boolean => {
    const { slot, sentence } = stated;
    if (sentence === undefined) return inField.test(slot);
    // "Page 2 of 7, use page=3" names the argument twice.
    const before = sentence.slice(0, sentence.lastIndexOf(`${stated.value}`));
    const after = sentence.slice(before.length).replace(/^\d+/, "");
    return inProse.test(slot) && (DIRECTS.test(before) || /^\W* (to continue|for (more|the next))/.test(after));
  };
  return numbers.findLast(directs)?.value;
}

/**
 * The arguments to which an answer gives values for the next call. A driver hides the name of its start, so with
 * `anyName` the usual names stand for it.
 */
export function directionsIn(remarks: Remarks, start: string, others: string[], anyName: boolean): Fields | undefined {
  const bare = remarks.numbers.find((it) => roleOf(it) === "next" && /^next( (offset|start))?$/.test(it.slot));
  const names = [escaped(start), ...(anyName ? USUAL_STARTS : [])];
  const value = names.map((name) => directionFor(remarks, name)).find((it) => it !== undefined) ?? bare?.value;
  if (value === undefined || value < 0) return undefined;
  const further = others.map((name) => [name, directionFor(remarks, escaped(name))]);
  return { ...Object.fromEntries(further.filter(([, it]) => it !== undefined)), [start]: value };
}
