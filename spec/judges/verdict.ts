import {
  isRequirementId,
  REQUIREMENTS,
  type Requirement,
  type RequirementId,
  requirement,
  SUITE_OF_PROFILE,
} from "../requirements.ts";
import type { CheckResult, Observations, Report, RequirementResult, Verdict, Waiver } from "../schemas/report.ts";
import { causesOf } from "./causes.ts";
import { SITUATIONS } from "./situations.ts";
import { covers, foundOf } from "./waivers.ts";

export const EXIT_CODES: Record<Verdict, number> = { qualified: 0, accepted: 0, failed: 1, incomplete: 3 };

type Standing = Pick<RequirementResult, "status" | "reason"> & { left_out?: boolean };

/** Reports of version 1, and of other suites, name no situations. */
function missingSituation(id: RequirementId, checks: CheckResult[]): string | undefined {
  const named = checks.filter(({ situations }) => situations);
  const arose = named.length === 0 || named.some(({ situations }) => situations?.includes(id));
  return arose || !SITUATIONS[id] ? undefined : `no history shows ${SITUATIONS[id]}`;
}

function standingOf({ id, profile }: Requirement, checks: CheckResult[], seen: Observations): Standing {
  if (!seen.profiles.includes(profile)) {
    return { status: "not_applicable", reason: `the ${profile} profile is not claimed` };
  }
  if (seen.failures.some((failure) => failure.requirement === id)) return { status: "fail" };

  const needed = checks.filter((check) => !check.supplementary);
  const applicable = needed.filter((check) => check.state !== "not_applicable");
  if (needed.length > 0 && applicable.length === 0) return { status: "not_applicable", reason: needed[0]?.reason };

  const why = applicable.find((check) => check.state === "left_out")?.reason;
  const leftOut: Standing = { status: "untested", left_out: true, reason: why ?? "left out of this run" };
  if (seen.selection.only?.includes(id) === false) return leftOut;
  const unverified = applicable.find((check) => check.state === "unverified");
  if (unverified) return { status: "untested", reason: unverified.reason };
  if (applicable.some((check) => check.state === "left_out")) return leftOut;
  const reason = applicable.length === 0 ? "no check covers it" : (seen.uncredited[id] ?? missingSituation(id, checks));
  return reason === undefined ? { status: "pass" } : { status: "untested", reason };
}

/** A waiver applies only if it covers all that was found of its requirement. */
function underWaiver(id: string, standing: Standing, seen: Observations): Standing & Pick<RequirementResult, "hidden"> {
  const waiver = seen.waivers.find((candidate) => candidate.id === id);
  if (!waiver || standing.left_out || !["fail", "untested"].includes(standing.status)) return standing;
  const found = foundOf(seen, id);
  const named = (some: typeof found): string[] => some.map(({ kind, message }) => kind ?? message);
  const beyond = named(found.filter(({ kind }) => !covers(waiver, kind)));
  if (beyond.length === 0) return { status: "waived", reason: waiver.reason, hidden: named(found) };
  if (standing.status === "untested")
    return { ...standing, reason: `${standing.reason} (its waiver is for a failure)` };
  return { ...standing, reason: `its waiver does not cover: ${beyond.join("; ")}` };
}

function resultOf(requirement: Requirement, seen: Observations): RequirementResult {
  const { id, level, text } = requirement;
  const checks = seen.checks.filter((check) => check.covers.includes(id));
  const { status, left_out = false, ...why } = underWaiver(id, standingOf(requirement, checks, seen), seen);
  const cases = checks.reduce((sum, check) => sum + check.cases, 0);
  return { id, level, status, text, checks: checks.map((check) => check.id), cases, left_out, ...why };
}

/** A pass is on trust where a check that it rests on took the target's word, and no check saw the same from outside. */
function onTrust({ checks }: Observations, results: RequirementResult[]): Report["on_trust"] {
  const verified = checks.filter(({ state }) => state === "verified");
  return results.flatMap(({ id, status }) => {
    if (status !== "pass" || verified.some(({ confirmed }) => confirmed?.includes(id))) return [];
    const reason = verified.find(({ supplementary, trusted }) => !supplementary && trusted?.[id])?.trusted?.[id];
    return reason ? [{ requirement: id, reason }] : [];
  });
}

/** Any check can come upon any violation, so only a whole run can show that a waiver is no longer needed. */
export const isWhole = ({ selection, checks }: Observations): boolean =>
  !selection.only && !selection.shard && checks.every((check) => check.state !== "left_out");

/** The reason of a check that `--bail` cut short. */
export const BAILED = "the run stopped at a failed must";

export const hasBailed = ({ checks }: Observations): boolean => checks.some(({ reason }) => reason === BAILED);

export const isStale = ({ id, intermittent }: Waiver, seen: Observations, results: RequirementResult[]): boolean =>
  isWhole(seen) && !intermittent && results.some((it) => it.id === id && it.status === "pass");

function waiverProblems(seen: Observations, results: RequirementResult[]): string[] {
  return seen.waivers.flatMap((waiver) => {
    const { id } = waiver;
    if (!REQUIREMENTS.some((known) => known.id === id)) return [`The baseline waives ${id}, which is no requirement.`];
    return isStale(waiver, seen, results)
      ? [`The waiver of ${id} is stale: it passes now. Remove it, or mark it intermittent.`]
      : [];
  });
}

function coverageProblems(seen: Observations): string[] {
  const coverage = seen.code_coverage;
  if (!coverage) return [];
  return (["lines", "branches"] as const).flatMap((kind) => {
    const percent = coverage[kind].total === 0 ? 0 : (100 * coverage[kind].covered) / coverage[kind].total;
    const threshold = coverage.thresholds[kind];
    return percent < threshold ? [`Code coverage is ${percent.toFixed(1)}% of ${kind}, below ${threshold}%.`] : [];
  });
}

function verdictOf(seen: Observations, musts: RequirementResult[], problems: string[]): Verdict {
  if (problems.length > 0 || musts.some(({ status }) => status === "fail")) return "failed";
  if (musts.some(({ status, left_out }) => status === "untested" && !left_out)) return "incomplete";
  return isWhole(seen) && musts.every(({ status }) => status !== "waived") ? "qualified" : "accepted";
}

/** The requirements that a stored report was judged by, which an earlier spec has fewer of, and in other words. */
export const requirementsOf = ({ requirements }: Report): Requirement[] =>
  requirements.flatMap(({ id, level, text }) => (isRequirementId(id) ? [{ ...requirement(id), level, text }] : []));

/** Gives each requirement its status, and the run its verdict. */
export function conclude(seen: Observations, specified = REQUIREMENTS): Report {
  const suites = seen.profiles.map((profile) => SUITE_OF_PROFILE[profile]);
  const requirements = specified
    .filter(({ profile }) => suites.includes(SUITE_OF_PROFILE[profile]))
    .map((requirement) => resultOf(requirement, seen));
  const problems = [...waiverProblems(seen, requirements), ...coverageProblems(seen)];
  const musts = requirements.filter(({ level }) => level === "must");
  const conclusion = {
    schema_version: 2 as const,
    verdict: verdictOf(seen, musts, problems),
    problems,
    cases: seen.checks.reduce((sum, check) => sum + check.cases, 0),
    causes: causesOf(seen, requirements),
    on_trust: onTrust(seen, requirements),
    requirements,
  };
  // First for the order of the keys, and last because `seen` may be an earlier report.
  return { ...conclusion, ...seen, ...conclusion };
}
