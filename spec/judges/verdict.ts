import { REQUIREMENTS, type Requirement, SUITE_OF_PROFILE } from "../requirements.ts";
import type { CheckResult, Observations, Report, RequirementResult, Verdict, Waiver } from "../schemas/report.ts";

export const EXIT_CODES: Record<Verdict, number> = { qualified: 0, accepted: 0, failed: 1, incomplete: 3 };

type Standing = Pick<RequirementResult, "status" | "reason"> & { left_out?: boolean };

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
  const reason = applicable.length === 0 ? "no check covers it" : seen.uncredited[id];
  return reason === undefined ? { status: "pass" } : { status: "untested", reason };
}

function resultOf(requirement: Requirement, seen: Observations): RequirementResult {
  const { id, level, text } = requirement;
  const checks = seen.checks.filter((check) => check.covers.includes(id));
  const { status, reason, left_out = false } = standingOf(requirement, checks, seen);
  const waiver = seen.waivers.find((candidate) => candidate.id === id);
  const waived = waiver !== undefined && (status === "fail" || (status === "untested" && !left_out));
  return {
    id,
    level,
    status: waived ? "waived" : status,
    text,
    checks: checks.map((check) => check.id),
    cases: checks.reduce((sum, check) => sum + check.cases, 0),
    left_out,
    reason: waived ? waiver.reason : reason,
  };
}

/** Any check can come upon any violation, so only a whole run can show that a waiver is no longer needed. */
const isWhole = ({ selection, checks }: Observations): boolean =>
  !selection.only && !selection.shard && checks.every((check) => check.state !== "left_out");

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

/** Gives each requirement its status, and the run its verdict. */
export function conclude(seen: Observations): Report {
  const suites = seen.profiles.map((profile) => SUITE_OF_PROFILE[profile]);
  const requirements = REQUIREMENTS.filter(({ profile }) => suites.includes(SUITE_OF_PROFILE[profile])).map(
    (requirement) => resultOf(requirement, seen),
  );
  const problems = [...waiverProblems(seen, requirements), ...coverageProblems(seen)];
  const musts = requirements.filter(({ level }) => level === "must");
  const conclusion = {
    schema_version: 1 as const,
    verdict: verdictOf(seen, musts, problems),
    problems,
    cases: seen.checks.reduce((sum, check) => sum + check.cases, 0),
    requirements,
  };
  // First for the order of the keys, and last because `seen` may be an earlier report.
  return { ...conclusion, ...seen, ...conclusion };
}
