import type { Field } from "./unpack.ts";

/** A value that a reader gave besides content. */
export interface Stated<Value> {
  /** What stands around it: its key, or the words next to it with `#` for each number and `@` for itself. */
  slot: string;
  value: Value;
  /** The sentence that holds it, if it was not in a field. */
  sentence?: string;
}

/** All that a reader says in an answer besides content. */
export interface Remarks {
  prose: string;
  fields: Field[];
  numbers: Stated<number>[];
  /** Whatever could be a cursor, a hash or a time. */
  tokens: Stated<string | number>[];
  /** Its words, keys and flags. One that other answers lack is how it says something, in whatever language. */
  words: Set<string>;
}

/** Notices stand at the ends of a text, so no more than this of each end is read. */
const MOST_PROSE = 4_000;
const MOST_FIELDS = 200;
const NUMBER = /(?<![\w.~])L?(\d{1,3}(?:,\d{3})+(?!\d)|\d+)(\.\d+)?(?!\w|\s?(?:%|[kmg]i?b\b))|(?<=\d\.\.)(\d+)/gi;
const TIME = /\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g;
const TOKEN = /([A-Za-z_]+)(["'`*]{0,2}(?:\s*[=:]\*{0,2}\s*|\s+|>)["'`(<[]?)(?=([^\s"'`,;()[\]<>]+))/g;
const WORD = /(?<![\p{L}\d+/=-])(?:\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}{3,})(?![\p{L}\d+/-])|…|\.\.\.|[✂⋯»]/gu;
const DENIAL =
  /\b(no|not|nothing|0)\s+(\w+\s+){0,2}(more|remain\w*|truncated|further|left|next)(\s+\w+){0,2}|\w*(more|truncated|remaining|next\w*|cursor)\W{1,4}(false|no|none|null|0)\b/gi;
const CUT = /truncat|\bcut\b|clip|elid|omit|shorten|abridg|skipp|partial|too long|…|\.\.\./i;

/** `nextOffset` and `next_offset` as "next offset". */
export const wordsOfName = (name: string): string =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[_.\s]+|(?<=[a-z])-(?=[a-z])/gi, " ")
    .trim()
    .toLowerCase();

const singular = (text: string): string => text.replace(/(?<=\w{3})s\b/g, "");

function numbersIn(prose: string): Stated<number>[] {
  const sentences = prose.replace(TIME, "").split(/\n|[.;]\s|\s\|\s/);
  return sentences.flatMap((sentence) =>
    [...sentence.matchAll(NUMBER)].map(({ 0: text, 1: whole, 2: fraction = "", 3: rangeEnd, index }) => {
      const before = sentence.slice(Math.max(0, index - 80), index).replace(NUMBER, "#");
      const near = /(?:[\p{L}_]+[^\p{L}_]+)?[\p{L}_]+[^\p{L}_]*$/u.exec(before)?.[0] ?? before;
      const after =
        /^(?:\s?[-–/]|\.\.|\s\w+ in total|(?:\s[\p{L}_]+){0,2})/u.exec(sentence.slice(index + text.length))?.[0] ?? "";
      const value = Number((whole ?? rangeEnd ?? "").replaceAll(",", "") + fraction);
      return { slot: singular(wordsOfName(`${near}@${after}`.replaceAll("..", "-"))), value, sentence };
    }),
  );
}

function tokensIn(prose: string): Stated<string>[] {
  return [...prose.matchAll(TOKEN)].flatMap(([, word = "", between = "", token = ""]) => {
    const value = token.replace(/\.$/, "");
    const isPlainWord = between.trim() === "" && /^[a-z]{1,12}:?$/.test(value);
    return isPlainWord ? [] : { slot: `${wordsOfName(word)}${between.trim()}@`, value, sentence: prose };
  });
}

function wordsOfField({ key, value }: Field): string[] {
  if (typeof value === "boolean" || value === 0) return [`${key}=${value}`];
  return typeof value === "string" && /^([a-z_]{3,20}|[A-Z_]{3,20})$/.test(value) ? [key, value] : [key];
}

/** `names` are those of the file, which a reader may repeat and which say nothing. */
export function remarksOf(texts: string[], allFields: Field[], names: string[]): Remarks {
  const unnamed = (text: string): string => names.reduce((left, name) => left.replaceAll(name, ""), text);
  const ends = (text: string): string =>
    text.length > 2 * MOST_PROSE ? `${text.slice(0, MOST_PROSE)}\n${text.slice(-MOST_PROSE)}` : text;
  const prose = ends(unnamed(texts.map(ends).join("\n")));
  const fields = allFields.slice(0, MOST_FIELDS);
  const stated = fields.map(({ key, value }) => ({ slot: singular(wordsOfName(key)), value }));
  const words = [...prose.replace(DENIAL, "").matchAll(WORD)].map(([word]) => singular(word.toLowerCase()));
  return {
    prose,
    fields,
    numbers: [
      ...stated.flatMap(({ slot, value }) => (typeof value === "number" ? { slot, value } : [])),
      ...stated.flatMap(({ slot, value }) =>
        /^\d+[-–]\d+(\/\d+)?$/.test(`${value}`) ? numbersIn(`${slot} ${value}`) : [],
      ),
      ...numbersIn(prose),
    ],
    tokens: [
      ...stated.flatMap(({ slot, value }) => (typeof value === "boolean" ? [] : { slot, value })),
      ...tokensIn(prose),
    ],
    words: new Set([...words, ...fields.flatMap(wordsOfField)]),
  };
}

export const hasWordsBeyond = ({ words }: Remarks, usual: Set<string>): boolean =>
  [...words].some((word) => !usual.has(word));

const hasFlag = ({ fields }: Remarks, name: RegExp, isSet: (value: Field["value"]) => boolean): boolean =>
  fields.some(({ key, value }) => name.test(wordsOfName(key)) && isSet(value));

/** Whether it states that there is more, by a flag or in so many words. */
export const statesMore = (remarks: Remarks): boolean =>
  hasFlag(remarks, /more|has next/, (value) => value === true) ||
  hasFlag(remarks, /\b(eof|done|finished|(is|at|reached) (last|end)|end of file)\b/, (value) => value === false) ||
  /more\W{1,4}(true|yes)|\d more|more \w* ?(remain|follow|available)|(is|are|has) more|eof\W{1,4}false/i.test(
    remarks.prose.replace(DENIAL, ""),
  );

/** Whether it says anything that may mean that there is more. */
export const hintsAtMore = (remarks: Remarks): boolean =>
  statesMore(remarks) ||
  hasFlag(remarks, /truncat|remain|next|partial/, (value) => value === true || Number(value) > 0) ||
  /more|remain|truncat|continu|next/i.test(remarks.prose.replace(DENIAL, ""));

export const isCutMark = (text: string): boolean => CUT.test(text.replace(DENIAL, ""));

/** Whether it says that something was cut, and not merely that the file goes on. */
export const statesCut = (remarks: Remarks): boolean => isCutMark(remarks.prose) || hasFlag(remarks, CUT, Boolean);

/** Whether it reports a failure within an answer that is not marked as an error. */
export const statesFailure = (remarks: Remarks): boolean =>
  hasFlag(remarks, /\b(ok|success|found|exists)$/, (value) => value === false) ||
  hasFlag(remarks, /\berror/, Boolean) ||
  /error|not found|no such|not exist|ENOENT/i.test(remarks.prose);

export const blamesSize = ({ prose, tokens }: Remarks): boolean =>
  /too (large|big|long|many|much)|exceed|limit|\bmax|size|(larger|bigger|longer|more|less) than|at most|<=|between \d|\d ?[kmg]i?b\b|\b413\b/i.test(
    wordsOfName([prose, ...tokens.flatMap(({ value, sentence }) => (sentence ? [] : value))].join(" ")).replace(
      /maximum call stack size exceeded/g,
      "",
    ),
  );
