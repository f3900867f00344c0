import type { Cause, Counterexample, Observations, ReportedFinding, RequirementResult } from "../schemas/report.ts";
import { BUILDS_ON, REFUSED_LIKE_A_READ } from "./builds-on.ts";

/**
 * Leaves out each finding that no check asserted and that only repeats one that a check did. The explorer meets a fault
 * in other ways on each seed, and a baseline could not know them all.
 */
export function withoutEchoes(all: ReportedFinding[]): ReportedFinding[] {
  const asserted = all.filter(({ secondary }) => !secondary);
  const diagnosed = new Set(asserted.flatMap(({ diagnoses = [] }) => diagnoses));
  const failed = new Set(asserted.map(({ requirement }) => requirement));
  return all.filter(
    ({ secondary, requirement, kind, broader = [] }) =>
      !secondary || !(diagnosed.has(`${requirement} ${kind}`) || broader.some((id) => failed.has(id))),
  );
}

/** The failed requirements that would explain this one's failure, the likeliest first. */
function explanationsOf(id: string, findings: ReportedFinding[]): string[] {
  const of = (which: string): ReportedFinding[] => findings.filter(({ requirement }) => requirement === which);
  const onlyWith = (which: string): string[] =>
    of(which)[0]?.narrower?.filter((it) => of(which).every(({ narrower }) => narrower?.includes(it))) ?? [];
  const broader = [...of(id).flatMap((it) => it.broader ?? []), ...(BUILDS_ON[id] ?? [])];
  if (REFUSED_LIKE_A_READ.includes(id)) {
    const alike = findings.filter((it) => it.broader?.some((rule) => broader.includes(rule)));
    broader.push(...alike.map(({ requirement }) => requirement));
  }
  // A plainer rule that fails only in this one's circumstances is not the one to blame.
  return [...onlyWith(id), ...broader.filter((it) => !onlyWith(it).includes(id))];
}

/** What is wrong, in one line. */
export function summaryOf({ kind = "", message, expected, actual }: Counterexample): string {
  const [request, outcome] = kind.split(" → ");
  if (!outcome) return message;
  if (actual === "ok") return `${request} succeeded, where it had to fail with ${expected}`;
  return `${request} was answered ${actual}, where it had to ${expected === "ok" ? "succeed" : `be ${expected}`}`;
}

/** Groups the failed requirements, each under the one whose fault explains it. The most basic cause comes first. */
export function causesOf({ findings, failures }: Observations, results: RequirementResult[]): Cause[] {
  const failed = results.filter(({ status }) => status === "fail");
  const levelOf = new Map(failed.map(({ id, level }) => [id, level]));
  const parents = new Map<string, string>();
  const rootOf = (id: string): string => (parents.has(id) ? rootOf(parents.get(id) as string) : id);
  // From the last to the first, so that of two which explain each other, the spec's earlier one is the cause.
  for (const { id, level } of failed.toReversed()) {
    const parent = explanationsOf(id, findings).find(
      (it) => (levelOf.get(it) === "must" || levelOf.get(it) === level) && rootOf(it) !== id,
    );
    if (parent) parents.set(id, parent);
  }
  const roots = ["must", "should"].flatMap((level) => failed.filter((it) => it.level === level && !parents.has(it.id)));
  return roots.map(({ id, text }) => {
    const example = failures.find(({ requirement }) => requirement === id);
    const related = failed.map((it) => it.id).filter((it) => it !== id && rootOf(it) === id);
    return { summary: example ? summaryOf(example) : text, requirement: id, related };
  });
}
