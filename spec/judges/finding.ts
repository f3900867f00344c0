import type { RequirementId } from "../requirements.ts";
import type { EventWindow } from "../schemas/report.ts";

/** One way in which a history breaks a requirement. */
export interface Finding {
  requirement: RequirementId;
  message: string;
  expected: string;
  actual: string;
  /** Names the kind of violation, whatever the seed, the check and the steps. Without it, the message does. */
  kind?: string;
  /** A command or a call that shows it without rangecheck. */
  reproduce?: string;
  events?: EventWindow;
  diagnosis?: Diagnosis;
  /** Narrower requirements, which are to blame if the fault shows only in their circumstances. */
  circumstances?: RequirementId[];
  /** No check asserted it. It is left out where a check reports the same diagnosis. */
  byModel?: boolean;
}

/** What the model makes of a wrong answer, whichever check met it. */
export interface Diagnosis {
  requirement: RequirementId;
  kind: string;
  /** The plainer rule that the requirement applies, if there is one. */
  applies?: RequirementId;
}

/** What baselines know a finding by, within its requirement. */
export const kindOf = ({ kind, message }: Pick<Finding, "kind" | "message">): string =>
  kind ?? message.replace(/(?<![\w-])-?\d+(?:[.,]\d+)*/g, "N");

/** Equal for two findings of one requirement and kind. */
export const keyOf = (found: Finding): string => `${found.requirement} ${kindOf(found)}`;

const MAX_SHOWN_STRING = 96;
const MAX_SHOWN_VALUE = 900;

export const cut = (text: string, limit: number): string =>
  text.length <= limit ? text : `${text.slice(0, limit)}… (${text.length} characters)`;

/** A value as JSON of a length that a person can read. */
export function show(value: unknown): string {
  if (value === undefined) return "nothing";
  const shorten = (_key: string, inner: unknown): unknown =>
    typeof inner === "string" ? cut(inner, MAX_SHOWN_STRING) : inner;
  return cut(JSON.stringify(value, shorten), MAX_SHOWN_VALUE);
}

export const finding = (requirement: RequirementId, message: string, expected: string, actual: string): Finding => ({
  requirement,
  message,
  expected,
  actual,
});

export type Fields = Record<string, unknown>;

export const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The fields of what a target sent in place of an object, if any. */
export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});

/** Finds each of the `expected` fields that has another value. */
export function* differingFields(requirement: RequirementId, actual: Fields, expected: Fields): Iterable<Finding> {
  for (const [name, value] of Object.entries(expected)) {
    if (actual[name] !== value) yield finding(requirement, `${name} is wrong`, show(value), show(actual[name]));
  }
}

/** Equality of JSON values, whatever the order of their keys. */
export function sameJson(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => sameJson((a as Fields)[key], (b as Fields)[key]));
}
