import { type Fields, fieldsOf } from "../../spec/judges/finding.ts";
import { wordsOfName } from "../../spec/judges/paging/remarks.ts";
import type { STATED_UNITS } from "./settings.ts";

export type ArgumentRole = "path" | "start" | "count" | "end" | "range" | "head" | "tail" | "page" | "cursor" | "other";
export type StatedUnit = (typeof STATED_UNITS)[number];

/** One argument of a tool, with what its name, type and description state. */
export interface Argument {
  name: string;
  description: string;
  schema: Fields;
  required: boolean;
  isNumber: boolean;
  isList: boolean;
  /** None where nothing tells, so that only a probe can. */
  role?: ArgumentRole;
  unit?: StatedUnit;
  base?: 0 | 1;
  inclusive?: boolean;
}

const BY_NAME: [ArgumentRole, RegExp][] = [
  [
    "other",
    /token|timeout|depth|context|\bcol|width|retr|\bms\b|second|\btab|indent|level|in line|line (length|chars)|per line/,
  ],
  ["tail", /\btail\b|^last( n)?( lines| bytes| chars)?$|bottom/],
  ["head", /\bhead\b|^first( n)?( lines| bytes| chars)$|^first n$|\btop\b/],
  ["count", /(page|chunk|block) (size|length|lines)|per (page|chunk)/],
  ["page", /\b(page|chunk|part|block|segment)\b/],
  ["end", /\b(end|stop|until|through|last|till)\b|^to\b|\bto$/],
  ["start", /\b(start|offset|from|begin|skip|first|position|pos|seek|at|index)\b|^line( number| no)?$/],
  ["count", /\b(count|limit|length|len|size|max|num|n|take|amount|lines|bytes|chars|characters|rows)\b/],
];
const BY_DESCRIPTION: [ArgumentRole, RegExp][] = [
  ["tail", /last (n|\w+ of) /],
  ["head", /first (n|\w+ of) /],
  ["start", /to skip|\b(start|begin|offset|first)/],
  ["count", /how many|number of/],
  ["page", /\bpage\b/],
  ["end", /\b(end|last|stop)/],
];
const roleIn = (table: [ArgumentRole, RegExp][], text: string): ArgumentRole | undefined =>
  table.find(([, pattern]) => pattern.test(text))?.[0];

/** The one choice whose pattern the text matches. */
function sole<Choice>(text: string, choices: [Choice, RegExp][]): Choice | undefined {
  const matching = choices.filter(([, pattern]) => pattern.test(text));
  return matching.length === 1 ? matching[0]?.[0] : undefined;
}

const unitPatterns = (around: (word: string) => string): [StatedUnit, RegExp][] => [
  ["lines", new RegExp(around("(?:line|row)"))],
  ["characters", new RegExp(around("(?:char|character)"))],
  ["bytes", new RegExp(around("byte"))],
];
export const unitNamed = (words: string): StatedUnit | undefined =>
  sole(
    words,
    unitPatterns((it) => `\\b${it}s?\\b`),
  );
const UNIT_PHRASES = unitPatterns(
  (it) => `${it} (offset|index|number|position)|(number of|in|many|n) ${it}s|^(first|last) ${it}|${it}s to`,
);

function roleOf(words: string, description: string, types: unknown[], schema: Fields): ArgumentRole | undefined {
  const holdsNumbers = /"(integer|number)"/.test(JSON.stringify(schema.items ?? schema.prefixItems ?? ""));
  if (types.includes("array") && holdsNumbers) return /range|span|window|^lines$/.test(words) ? "range" : "other";
  if (/cursor|continu|resume|bookmark|^(next|after|marker|token)$|(page|next) token/.test(words)) return "cursor";
  if (types.includes("number") || types.includes("integer"))
    return roleIn(BY_NAME, words) ?? roleIn(BY_DESCRIPTION, description);
  if (!types.includes("string") || schema.enum)
    return types.includes("array") && /path|file/.test(words) ? "path" : "other";
  if (/cursor|(previous|earlier|last) (call|answer|response|page)/.test(description) && !/path|file/.test(words))
    return "cursor";
  return /\b(paths?|files?|filename|filepath|uri|url)\b/.test(words) ? "path" : undefined;
}

export function argumentsOf(tool: Fields): Argument[] {
  const { properties, required } = fieldsOf(tool.inputSchema);
  return Object.entries(fieldsOf(properties)).map(([name, given]) => {
    const outer = fieldsOf(given);
    const choices = [outer.anyOf ?? outer.oneOf ?? []].flat().map(fieldsOf);
    const schema = { ...choices.find(({ type }) => type !== "null"), ...outer };
    const types = [schema.type, ...choices.map(({ type }) => type)].flat();
    const [words, description] = [wordsOfName(name), String(schema.description ?? "").toLowerCase()];
    return {
      name,
      description,
      schema,
      required: Array.isArray(required) && required.includes(name),
      isNumber: types.includes("number") || types.includes("integer"),
      isList: types.includes("array") && !types.includes("string"),
      role: roleOf(words, description, types, schema),
      unit: unitNamed(words) ?? sole(description, UNIT_PHRASES),
      base: /label|shown|display|numbered|output/.test(description)
        ? undefined
        : sole<0 | 1>(description, [
            [0, /\b(0|zero)[- ](based|index)|(from|starts? at|starting at) (0|zero)\b|first \w+ is 0/],
            [1, /\b(1|one)[- ](based|index)|(from|starts? at|starting at) (1|one)\b|first \w+ is 1/],
          ]),
      inclusive: sole(description, [
        [true, /(?<!not |non-?)inclu(sive|ded)/],
        [false, /exclu(sive|ded)|(not |non-?)inclu/],
      ]),
    };
  });
}

/** Whether a tool takes a file and a window, going by its schema alone. */
export function looksLikeReader(tool: Fields): boolean {
  const roles = argumentsOf(tool).map(({ role }) => role);
  const changes = /\b(write|edit|delete|remove|move|insert|replace|create|search|list|grep|find)\b/;
  return (
    roles.includes("path") &&
    roles.some((role) => role && role !== "path" && role !== "other") &&
    !changes.test(wordsOfName(String(tool.name)))
  );
}
