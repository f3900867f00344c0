import { isObject } from "../spec/judges/finding.ts";
import { sha256 } from "./folder.ts";

const inKeyOrder = (_key: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** The same however a formatter has laid the case out. */
export const digestOfCase = (given: unknown): string => sha256(JSON.stringify(given ?? null, inKeyOrder));
