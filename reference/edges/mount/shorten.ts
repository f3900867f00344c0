import { sizeInJson } from "../model/text.ts";
import type { StandardSchema } from "./host-sdk.ts";

/** Tried in turn: how many characters a string keeps, and how many members a list or an object. */
const LIMITS = [
  { characters: 500, members: 10 },
  { characters: 100, members: 3 },
  { characters: 20, members: 1 },
];
const MAX_ATTEMPTS = 40;
const MARK = "… [truncated]";

type Limit = (typeof LIMITS)[number];
/** For each path that the schema has objected to: whether its own length is kept, or all that is in it. */
type Kept = Map<string, "length" | "all">;

/**
 * A short form of a structured result that its schema still accepts. Whatever the schema objects to is put back, so
 * in the worst case this is the value itself.
 */
export async function shorten(value: unknown, schema: StandardSchema, budget: number): Promise<unknown> {
  const kept: Kept = new Map();
  let valid = value;
  for (const limit of LIMITS) {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const candidate = cut(value, "", limit, kept);
      const { issues } = await schema["~standard"].validate(candidate);
      if (!issues) {
        valid = candidate;
        break;
      }
      const paths = issues.map(({ path = [] }) => path.map((it) => (typeof it === "object" ? it.key : it)));
      for (const path of new Set(paths.map((keys) => blamed(candidate, keys, kept)))) {
        kept.set(path, kept.has(path) ? "all" : "length");
      }
    }
    if (sizeInJson(valid) <= budget) break;
  }
  return valid;
}

/** The members of a list share one path, so that one objection serves them all. */
const stepOf = (parent: unknown, key: PropertyKey): string =>
  Array.isArray(parent) ? "[]" : JSON.stringify(String(key));

/** The deepest part of an objection's path that is there, and is not yet kept whole. */
function blamed(candidate: unknown, keys: PropertyKey[], kept: Kept): string {
  let path = "";
  let part = candidate;
  for (const key of keys) {
    const inner = path + stepOf(part, key);
    if (typeof part !== "object" || part === null || !(key in part) || kept.get(inner) === "all") break;
    path = inner;
    part = Reflect.get(part, key);
  }
  return path;
}

function cut(value: unknown, path: string, limit: Limit, kept: Kept): unknown {
  const keeps = kept.get(path);
  if (keeps === "all") return value;
  if (typeof value === "string") {
    if (keeps || value.length <= limit.characters + MARK.length) return value;
    return value.slice(0, limit.characters).replace(/[\ud800-\udbff]$/, "") + MARK;
  }
  if (typeof value !== "object" || value === null) return value;
  const inner = (member: unknown, key: PropertyKey): unknown => cut(member, path + stepOf(value, key), limit, kept);
  if (Array.isArray(value)) return (keeps ? value : value.slice(0, limit.members)).map(inner);
  // An object with few fields is a record of fixed shape, and one with many is a map.
  const entries = Object.entries(value).slice(0, keeps ? undefined : limit.members * 10);
  return Object.fromEntries(entries.map(([key, member]) => [key, inner(member, key)]));
}
