import { type Fields, fieldsOf } from "../../spec/judges/finding.ts";
import { wordsOfName } from "../../spec/judges/paging/remarks.ts";
import type { STATED_UNITS } from "./settings.ts";

export type ArgumentRole = "path" | "start" | "count" | "end" | "range" | "head" | "tail" | "page" | "cursor" | "other";
export type StatedUnit = (typeof STATED_UNITS)[number];

/** One argument of a tool, with what its name, type and description state. */
export interface Argument {
  /** That of a member of an object is such as `range.start`. */
  name: string;
  /** The keys that lead to it in a call. */
  keys: string[];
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

const MOST_DEPTH = 3;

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
  // Some tools take their numbers as text.
  if (/^(offset|limit|page|(start|end|from|to) (line|byte|index)|line (start|end|count))$/.test(words))
    return roleIn(BY_NAME, words);
  return /\b(paths?|files?|filename|filepath|uri|url)\b/.test(words) ? "path" : undefined;
}

/** A schema together with what its `$ref` names within the root. */
function resolved(given: unknown, root: Fields): Fields {
  const { $ref, ...own } = fieldsOf(given);
  const keys = typeof $ref === "string" && $ref.startsWith("#/") ? $ref.split("/").slice(1) : undefined;
  return { ...keys?.reduce((it, key) => fieldsOf(it[key]), root), ...own };
}

export function argumentsOf(tool: Fields): Argument[] {
  const root = fieldsOf(tool.inputSchema);
  return membersOf(resolved(root, root), root, [], true);
}

function membersOf({ properties, required }: Fields, root: Fields, within: string[], isNeeded: boolean): Argument[] {
  return Object.entries(fieldsOf(properties)).flatMap(([name, given]): Argument | Argument[] => {
    const outer = resolved(given, root);
    const choices = [outer.anyOf ?? outer.oneOf ?? outer.allOf ?? []].flat().map((it) => resolved(it, root));
    const schema = { ...choices.find(({ type }) => type !== "null"), ...outer };
    const types = [schema.type, ...choices.map(({ type }) => type)].flat();
    const [words, description] = [wordsOfName(name), String(schema.description ?? "").toLowerCase()];
    const [keys, isRequired] = [[...within, name], isNeeded && Array.isArray(required) && required.includes(name)];
    if (schema.properties && keys.length < MOST_DEPTH) return membersOf(schema, root, keys, isRequired);
    return {
      name: keys.join("."),
      keys,
      description,
      schema,
      required: isRequired,
      isNumber: types.includes("number") || types.includes("integer"),
      isList: types.includes("array") && !types.includes("string"),
      role: roleOf(words, description, types, schema),
      unit: unitNamed(wordsOfName(keys.join(" "))) ?? sole(description, UNIT_PHRASES),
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

/** A call's values by name, in the objects and of the types that the schema gives them. */
export function inputOf(all: Argument[], values: Fields): Fields {
  const input: Fields = {};
  for (const [name, value] of Object.entries(values)) {
    const { keys = [name], schema, isNumber } = all.find((it) => it.name === name) ?? {};
    const holder = keys.slice(0, -1).reduce((outer, key) => {
      outer[key] = { ...fieldsOf(outer[key]) };
      return outer[key] as Fields;
    }, input);
    const isText = typeof value === "number" && schema?.type === "string" && !isNumber;
    holder[keys.at(-1) as string] = isText ? String(value) : value;
  }
  return input;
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
