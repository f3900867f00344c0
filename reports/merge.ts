import { withoutEchoes } from "../spec/judges/causes.ts";
import { conclude, requirementsOf } from "../spec/judges/verdict.ts";
import { isWaived } from "../spec/judges/waivers.ts";
import type { Traces } from "../spec/schemas/evidence.ts";
import type { CheckResult, Observations, Report, ReportedFinding, Waiver } from "../spec/schemas/report.ts";
import { firstDifference } from "./first-difference.ts";
import { groupBy } from "./outline.ts";
import { UsageError } from "./usage-error.ts";

export interface Shard {
  /** Its folder, for messages. */
  name: string;
  report: Report;
  traces: Traces;
}

/** What all shards of one run have in common. */
function identityOf({ report }: Shard, withBaseline: boolean): Record<string, unknown> {
  const { suite, target, profiles, seed, effort, selection, checks, waivers } = report;
  return {
    suite,
    target,
    "list of profiles": profiles,
    seed,
    effort,
    "number of shards": selection.shard?.count,
    "selection by --only": selection.only,
    "list of checks": checks.map(({ id }) => id).sort(),
    baseline: withBaseline ? waivers : undefined,
  };
}

function checkOneRun(first: Shard, shards: Shard[], withBaseline: boolean): void {
  const identity = identityOf(first, withBaseline);
  for (const shard of shards) {
    const { selection, code_coverage } = shard.report;
    if (!selection.shard) throw new UsageError(`${shard.name} is not a shard: it was run without --shard.`);
    if (code_coverage && Object.values(code_coverage.thresholds).some((threshold) => threshold > 0)) {
      throw new UsageError(
        `${shard.name} has a coverage threshold, and code coverage is not merged. Gate it in a whole run.`,
      );
    }
    const difference = firstDifference(identity, identityOf(shard, withBaseline), Object.keys(identity));
    if (difference) {
      const { key, a, b } = difference;
      throw new UsageError(
        `These shards are not of one run: the ${key} is ${a} in ${first.name}, and ${b} in ${shard.name}.`,
      );
    }
  }
}

function checkEachOnce(shards: Shard[], count: number): void {
  const byIndex = groupBy(shards, ({ report }) => report.selection.shard?.index);
  for (const [index, same] of byIndex) {
    if (same.length > 1) {
      throw new UsageError(`Shard ${index}/${count} is repeated: ${same.map(({ name }) => name).join(" and ")}.`);
    }
  }
  for (let index = 1; index <= count; index++) {
    if (!byIndex.has(index)) throw new UsageError(`Shard ${index}/${count} is missing.`);
  }
}

// Where shards tell different things of a check, the one that claims least of those that ran it stands.
const PRECEDENCE: CheckResult["state"][] = ["unverified", "verified", "not_applicable", "left_out"];

function joinCheck(check: CheckResult, results: CheckResult[], only: string[] | undefined): CheckResult {
  const [standing = check] = results.toSorted((a, b) => PRECEDENCE.indexOf(a.state) - PRECEDENCE.indexOf(b.state));
  // A check that is left out with a reason is one that this way of attaching never runs.
  const selected = !standing.reason && (!only || check.covers.some((id) => only.includes(id)));
  if (standing.state === "left_out" && selected) return { ...standing, state: "unverified", reason: "no shard ran it" };
  const total = (key: "cases" | "duration_ms"): number => results.reduce((sum, result) => sum + result[key], 0);
  return { ...standing, cases: total("cases"), duration_ms: total("duration_ms") };
}

function joinInputs(reports: Report[]): Observations["inputs"] {
  const dimensions = new Map<string, Map<string, number>>();
  for (const [dimension, reached] of reports.flatMap(({ inputs }) => Object.entries(inputs))) {
    const counts = dimensions.get(dimension) ?? new Map<string, number>();
    for (const [name, count] of Object.entries(reached)) counts.set(name, (counts.get(name) ?? 0) + count);
    dimensions.set(dimension, counts);
  }
  return Object.fromEntries([...dimensions].map(([dimension, counts]) => [dimension, Object.fromEntries(counts)]));
}

function joinResources(reports: Report[]): Observations["resources"] {
  const all = reports.flatMap(({ resources }) => Object.entries(resources));
  return Object.fromEntries([...all, ...all.filter(([, metric]) => metric.provenance === "measured")]);
}

function joinFindings(reports: Report[]): ReportedFinding[] {
  const byKind = groupBy(
    reports.flatMap(({ findings }) => findings),
    ({ requirement, kind }) => `${requirement} ${kind}`,
  );
  const joined = [...byKind.values()].flatMap((same) => {
    const union = (key: "diagnoses" | "broader"): string[] => [...new Set(same.flatMap((it) => it[key] ?? []))];
    return same.slice(0, 1).map((first) => ({
      ...first,
      secondary: same.every(({ secondary }) => secondary) || undefined,
      diagnoses: union("diagnoses"),
      broader: union("broader"),
      narrower: first.narrower?.filter((id) => same.every(({ narrower }) => narrower?.includes(id))),
    }));
  });
  return withoutEchoes(joined);
}

/** Keeps, for each failed requirement, the failure and the trace of the first shard that found it, an unwaived one first. */
function joinFailures(
  shards: Shard[],
  waivers: Waiver[],
  findings: ReportedFinding[],
): { failures: Report["failures"]; traces: Traces["failures"] } {
  const failures: Report["failures"] = [];
  const traces: Traces["failures"] = {};
  const all = shards.flatMap((shard) => shard.report.failures.map((failure) => ({ shard, failure })));
  const rank = ({ failure }: (typeof all)[number]): number =>
    Number(isWaived(waivers, failure.requirement, failure.kind));
  for (const { shard, failure } of all.sort((a, b) => rank(a) - rank(b))) {
    const isOf = ({ requirement }: { requirement: string }): boolean => requirement === failure.requirement;
    // A report of version 1 names no findings.
    if (failures.some(isOf) || (failure.kind !== undefined && !findings.some(isOf))) continue;
    failures.push(failure);
    const trace = shard.traces.failures[failure.requirement];
    if (trace) traces[failure.requirement] = trace;
  }
  return { failures, traces };
}

/** Joins all shards of one run, or refuses. `waivers`, if given, replace those that the shards ran with. */
export function mergeShards(given: Shard[], waivers?: Waiver[]): { report: Report; traces: Traces } {
  const indexOf = ({ report }: Shard): number => report.selection.shard?.index ?? 0;
  const shards = given.toSorted((a, b) => indexOf(a) - indexOf(b));
  const [first] = shards;
  if (!first) throw new UsageError("Name the folder of each shard.");
  checkOneRun(first, shards, waivers === undefined);
  const { only, shard } = first.report.selection;
  checkEachOnce(shards, shard?.count ?? 0);

  const reports = shards.map(({ report }) => report);
  const results = groupBy(
    reports.flatMap(({ checks }) => checks),
    ({ id }) => id,
  );
  const findings = joinFindings(reports);
  const { failures, traces } = joinFailures(shards, waivers ?? first.report.waivers, findings);

  const retried = (cause: "unavailable" | "dropped"): number =>
    reports.reduce((sum, it) => sum + (it.retries?.[cause] ?? 0), 0);
  const report = conclude(
    {
      ...first.report,
      selection: { only },
      started_at: reports.map(({ started_at }) => started_at).sort()[0] ?? first.report.started_at,
      duration_ms: Math.max(...reports.map(({ duration_ms }) => duration_ms)),
      checks: first.report.checks.map((check) => joinCheck(check, results.get(check.id) ?? [], only)),
      failures,
      findings,
      pairs: first.report.pairs && [...new Set(reports.flatMap(({ pairs = [] }) => pairs))].sort(),
      retries: first.report.retries && { unavailable: retried("unavailable"), dropped: retried("dropped") },
      uncredited: Object.assign({}, ...reports.map(({ uncredited }) => uncredited)),
      waivers: waivers ?? first.report.waivers,
      inputs: joinInputs(reports),
      resources: joinResources(reports),
      code_coverage: undefined,
    },
    requirementsOf(first.report),
  );
  return { report, traces: { scenario: shards.find((it) => it.traces.scenario)?.traces.scenario, failures: traces } };
}
