import type { Observations, Waiver } from "../schemas/report.ts";

/** The kind of finding that a requirement has when it could not be tested. */
export const UNTESTED = "untested";

/** A report of version 1 names no kind, so any waiver of a failure covers its failure. */
export const covers = ({ findings }: Waiver, kind: string | undefined): boolean =>
  !findings || (kind === undefined ? findings.some((it) => it !== UNTESTED) : findings.includes(kind));

export const isWaived = (waivers: Waiver[], id: string, kind: string | undefined): boolean =>
  waivers.some((waiver) => waiver.id === id && covers(waiver, kind));

/** What a run found of a failed requirement, or else of an untested one. */
export function foundOf({ failures, findings }: Observations, id: string): { kind?: string; message: string }[] {
  const failure = failures.find(({ requirement }) => requirement === id);
  if (!failure) return [{ kind: UNTESTED, message: UNTESTED }];
  const named = findings.filter(({ requirement }) => requirement === id);
  return named.length > 0 ? named : [{ kind: failure.kind, message: failure.message }];
}
