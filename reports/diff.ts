import { conclude, hasBailed, requirementsOf } from "../spec/judges/verdict.ts";
import { foundOf } from "../spec/judges/waivers.ts";
import { isRequirementId, SUITE_OF_PROFILE } from "../spec/requirements.ts";
import type { Cause, Counterexample, Report, RequirementResult } from "../spec/schemas/report.ts";
import { exampleOf } from "./outline.ts";
import { UsageError } from "./usage-error.ts";

type Found = ReturnType<typeof foundOf>[number];

/** The findings of one requirement that only one of two runs has. */
export interface Change {
  id: string;
  level: RequirementResult["level"];
  findings: Found[];
  /** Its run's counterexample, if that shows one of these findings. */
  example?: Counterexample;
  waived: boolean;
  /** What the other run made of the requirement. */
  otherwise: "passes" | "fails" | "untested";
}

export interface ChangedCause extends Cause {
  /** The cause's own requirement comes first, if it has changed. */
  changes: Change[];
}

/** A requirement of which the new run shows less than the old one. */
export interface Gap {
  id: string;
  level: RequirementResult["level"];
  reason: string;
  failedBefore: boolean;
  /** It is an untested must. One that no longer applies is only listed. */
  gates: boolean;
}

export interface Difference {
  before: Report;
  after: Report;
  newlyFailing: ChangedCause[];
  mended: ChangedCause[];
  gaps: Gap[];
  stillFailing: string[];
  /** What passes now, and was not tested before. */
  newlyTested: string[];
  isWorse: boolean;
}

/** A run's findings, which are the same under any baseline. */
class Run {
  readonly causes: Cause[];
  private readonly results: Map<string, RequirementResult>;
  /** How each requirement would stand if nothing had failed, which tells whether all of its checks ran. */
  private readonly coverage: Map<string, RequirementResult>;

  constructor(readonly report: Report) {
    const byId = ({ requirements }: Report) => new Map(requirements.map((it) => [it.id, it]));
    const unwaived = conclude({ ...report, waivers: [] }, requirementsOf(report));
    this.causes = unwaived.causes;
    this.results = byId(unwaived);
    this.coverage = byId(conclude({ ...report, waivers: [], failures: [] }, requirementsOf(report)));
  }

  result(id: string): RequirementResult | undefined {
    return this.results.get(id);
  }

  outcome(id: string): Change["otherwise"] {
    const status = this.result(id)?.status;
    return status === "pass" ? "passes" : status === "fail" ? "fails" : "untested";
  }

  findings(id: string): Found[] {
    return this.outcome(id) === "fails" ? foundOf(this.report, id) : [];
  }

  /** A report of version 1 names no kinds, so its failure of a requirement equals any other. */
  findingsBeyond(other: Run, id: string): Found[] {
    const theirs = other.findings(id);
    return this.findings(id).filter(({ kind }) => !theirs.some((it) => !kind || !it.kind || it.kind === kind));
  }

  /** Why this run could not have met again what `earlier` found, or nothing if it could. */
  whyMissed(earlier: Run, id: string, { kind }: Found): string | undefined {
    const covered = this.coverage.get(id);
    if (covered?.status !== "pass") return covered?.reason ?? "its spec does not have it";
    // Any check can come upon any violation, so the one that did has to have run too.
    const example = exampleOf(earlier.report, id);
    if (example?.kind === kind) {
      const finder = this.report.checks.find((check) => check.id === example?.check);
      return finder && finder.state !== "verified" ? `${finder.id}, which found it, did not run in full` : undefined;
    }
    // A report does not say which check met its further kinds.
    const ran = new Set(earlier.report.checks.flatMap((check) => (check.cases > 0 ? check.id : [])));
    const skipped = this.report.checks.some((check) => check.state === "left_out" && ran.has(check.id));
    return skipped || hasBailed(this.report) ? "the check that found it may not have run" : undefined;
  }

  /** Groups some of this run's findings under their causes. */
  byCause(other: Run, findingsOf: (id: string) => Found[]): ChangedCause[] {
    const changeOf = (id: string): Change[] => {
      const [findings, example, result] = [findingsOf(id), exampleOf(this.report, id), this.result(id)];
      if (!result || findings.length === 0) return [];
      const waived = this.report.requirements.some((it) => it.id === id && it.status === "waived");
      const shown = findings.some(({ kind }) => kind === example?.kind) ? example : undefined;
      return [{ id, level: result.level, findings, example: shown, waived, otherwise: other.outcome(id) }];
    };
    return this.causes
      .map((cause) => ({ ...cause, changes: [cause.requirement, ...cause.related].flatMap(changeOf) }))
      .filter(({ changes }) => changes.length > 0);
  }
}

function gapOf(id: string, before: Run, after: Run): Gap[] {
  const [was, is] = [before.result(id), after.result(id)];
  const level = (is ?? was)?.level ?? "must";
  const failedBefore = before.outcome(id) === "fails";
  if (after.outcome(id) !== "untested") {
    const [reason] = before.findingsBeyond(after, id).flatMap((found) => after.whyMissed(before, id, found) ?? []);
    return reason ? [{ id, level, reason, failedBefore, gates: false }] : [];
  }
  const isUntested = is?.status === "untested";
  const gates = isUntested && level === "must";
  // Leaving out what the old run did not test either loses nothing.
  const isLost = before.outcome(id) !== "untested" || (gates && !is.left_out && was?.status !== "untested");
  return isLost ? [{ id, level, reason: is?.reason ?? "its spec does not have it", failedBefore, gates }] : [];
}

const suiteOf = ({ profiles }: Report): string => [...new Set(profiles.map((it) => SUITE_OF_PROFILE[it]))].join();

/** Compares the findings of two runs of one suite, which any versions of rangecheck may have made. */
export function compareRuns(oldReport: Report, newReport: Report): Difference {
  const [oldSuite, newSuite] = [oldReport, newReport].map(suiteOf);
  if (oldSuite !== newSuite) {
    throw new UsageError(
      `These runs share no requirement: the old one is of \`rangecheck ${oldSuite}\`, and the new one of \`rangecheck ${newSuite}\`.`,
    );
  }
  const unknown = newReport.requirements.find(
    ({ id, status }) => !isRequirementId(id) && status !== "pass" && status !== "not_applicable",
  );
  if (unknown) {
    throw new UsageError(
      `The new run does not pass ${unknown.id}, which this rangecheck does not know. Use the version that made it.`,
    );
  }
  const [before, after] = [new Run(oldReport), new Run(newReport)];
  const ids = [...new Set([newReport, oldReport].flatMap(({ requirements }) => requirements.map(({ id }) => id)))];
  const newlyFailing = after.byCause(before, (id) => after.findingsBeyond(before, id));
  const gaps = ids.flatMap((id) => gapOf(id, before, after));
  return {
    before: oldReport,
    after: newReport,
    newlyFailing,
    mended: before.byCause(after, (id) =>
      before.findingsBeyond(after, id).filter((found) => !after.whyMissed(before, id, found)),
    ),
    gaps,
    stillFailing: ids.filter((id) => after.findings(id).length > after.findingsBeyond(before, id).length),
    newlyTested: ids.filter((id) => after.outcome(id) === "passes" && before.outcome(id) === "untested"),
    isWorse: newlyFailing.length > 0 || gaps.some(({ gates }) => gates),
  };
}
