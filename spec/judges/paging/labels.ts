import type { Excerpt } from "./align.ts";
import { type FileText, UNITS, type Unit } from "./file-text.ts";
import type { Stated } from "./remarks.ts";
import type { Addressing, Values } from "./window.ts";

/** What a number in an answer may stand for. */
export interface Meaning {
  of: "first" | "end" | "count" | "rest" | "total" | "pages" | "start as sent" | "extent as sent";
  unit: Unit;
  plus: number;
}

/** What the words around a number say that it is. */
export type Role = "first" | "end" | "total" | "next" | "setting";

/** One answer, with the call and the file that its numbers are about. */
export interface Sighting {
  file: FileText;
  addressing: Addressing;
  values: Values;
  excerpt?: Pick<Excerpt, "from" | "to" | "reach">;
}

const PLUS: Record<Meaning["of"], number[]> = {
  first: [0, 1],
  end: [-1, 0, 1],
  count: [0],
  rest: [0],
  total: [0],
  pages: [0],
  "start as sent": [0],
  "extent as sent": [0],
};
const MEANINGS = Object.entries(PLUS).flatMap(([of, pluses]) =>
  UNITS.flatMap((unit) => pluses.map((plus) => ({ of, unit, plus }) as Meaning)),
);

const UNIT = "(?:line|byte|char|character|row)";
const PLACE = `(?: (?:${UNIT}|index|offset|number|position))*`;
const ROLES: [Role, RegExp][] = [
  ["setting", /request|asked|\bmax|\blimit(?! reached)|default|per page|(page|chunk) size|omit|skip|prev/],
  ["next", /next|continu|resum/],
  [
    "total",
    /(?<!@ (?:\w+ )?of )total(?!.*(return|read|shown))|file (size|length|line|byte|char)|#(?: \w+)? (?:out )?of @|#\/@/,
  ],
  [
    "first",
    new RegExp(
      `(?:^|range )(?:${UNIT} )?(?:start|first|from|begin|offset)${PLACE}$|${UNIT}\\W*@(?: ?[-–]| to\\b)|from ${UNIT} @`,
    ),
  ],
  ["end", new RegExp(`(?:^|range )(?:${UNIT} )?(?:end|last|to)${PLACE}$|${UNIT}\\W*#(?: ?[-–] ?| to )@`)],
];

export function roleOf({ slot, sentence }: Stated<number>): Role | undefined {
  // In a sentence, a word further off may be about another number, so only the nearest one makes this a setting.
  const near = sentence === undefined ? slot : (/\w*[^\w@]*@(?: \w+){0,2}/.exec(slot)?.[0] ?? slot);
  if (sentence !== undefined && /\b(use|call|pass|try)\b[^\d]*$/i.test(sentence.split(/\d/, 1)[0] ?? "")) return "next";
  return ROLES.find(([role, pattern]) =>
    pattern.test(role === "setting" || role === "next" ? near : slot.replace(/total\W*#/, "#")),
  )?.[0];
}

/** The least and the most that are true under a meaning. */
export function boundsOf({ of, unit, plus }: Meaning, sighting: Sighting): [number, number] | undefined {
  const { file, addressing, values, excerpt } = sighting;
  const total = file.total(unit);
  const emptyLine = unit === "lines" && file.hasEmptyEnd ? 1 : 0;
  if (of === "total") return [total, total + emptyLine];
  if (of === "pages") {
    const size = values.extent ?? addressing.pageSize;
    if (size === undefined || addressing.unit === undefined) return [0, Infinity];
    if (unit !== addressing.unit) return undefined;
    return [Math.ceil(total / size), Math.max(1, Math.ceil((total + emptyLine) / size))];
  }
  const sent = of === "start as sent" ? values.start : values.extent;
  if (of === "start as sent" || of === "extent as sent") return sent === undefined ? undefined : [sent, sent];
  if (!excerpt) return undefined;

  const { from, to, reach } = excerpt;
  const latest = unit === "lines" ? file.lineAt(from) : file.positionOf(unit, from);
  const earliest = Math.min(latest, file.positionOf(unit, reach.from));
  // A line that is shown in part may be counted or not.
  const least = file.positionOf(unit, to) - (unit === "lines" && reach.to < file.endOfLineAt(to - 1) ? 1 : 0);
  const most = file.positionOf(unit, reach.to) + (reach.to === file.size ? emptyLine : 0);
  if (of === "first") return [earliest + plus, latest + plus];
  if (of === "end") return [least + plus, most + plus];
  if (of === "rest") return [total - most, total + emptyLine - least];
  return [least - latest - (unit === "lines" ? 0 : 2), most - earliest];
}

export function isTrue(meaning: Meaning, value: number, sighting: Sighting): boolean {
  const [least, most] = boundsOf(meaning, sighting) ?? [];
  return least !== undefined && most !== undefined && value >= least && value <= most;
}

function unitsNamedIn(slot: string): readonly Unit[] {
  const near = /(?:\w+\W*)?@(?: \w+)?/.exec(slot)?.[0] ?? slot;
  const named = [/\bline/.test(near), /\bbyte/.test(near), /\bchar/.test(near), /\bchar/.test(near)];
  const isOne = named.slice(0, 3).filter(Boolean).length === 1 && !slot.includes("@");
  return isOne ? UNITS.filter((_unit, index) => named[index]) : UNITS;
}

/** All that a number can lawfully stand for, going by the words around it. */
export function meaningsOf(stated: Stated<number>, { kind, unit, base, inclusive }: Addressing): Meaning[] {
  const [role, units] = [roleOf(stated), unitsNamedIn(stated.slot)];
  const inProse = stated.sentence !== undefined;
  const isPaged = kind === "page" || kind === "cursor" || /page|chunk|part/.test(stated.slot);
  return MEANINGS.filter((it) => units.includes(it.unit)).filter(({ of, plus, unit: its }) => {
    if (of === "pages") return isPaged && (role === undefined || (role === "total" && units === UNITS));
    if (role === "total") return of === "total" || (inProse && of === "extent as sent");
    // Labels may count from 1 where the argument counts from 0, but not the other way round.
    if (role === "first")
      return (
        (of === "first" && (plus >= base || its !== unit || kind === "page")) ||
        of === "start as sent" ||
        (kind === "head" && of === "extent as sent")
      );
    if (role !== "end") return true;
    return (
      (of === "end" && (plus < 1 || !inProse || inclusive === false)) || (kind === "tail" && of === "extent as sent")
    );
  });
}
