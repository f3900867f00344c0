import {
  type CheckResult,
  type Counterexample,
  type Report,
  type RequirementResult,
  Status,
} from "../spec/schemas/report.ts";
import { counted, duration, number, oneLine, percent } from "./text.ts";

const STATUS_WORDS: Record<Status, string> = {
  pass: "passed",
  fail: "failed",
  untested: "untested",
  waived: "waived",
  not_applicable: "not applicable",
};

export interface Failure {
  requirement: RequirementResult;
  example: Counterexample;
}

/** A failure to start from, with what should go away once it is mended. */
export interface Cause extends Failure {
  related: Failure[];
  /** The musts that are untested because their cases stop at one of these failures. */
  blocked: RequirementResult[];
}

/** What every format tells of a report, in the order of its weight. */
export interface Outline {
  /** Why musts failed, the most basic cause first. */
  causes: Cause[];
  /** Why shoulds failed that no must explains. */
  warnings: Cause[];
  failedMusts: Failure[];
  failedShoulds: Failure[];
  /** The musts that were selected and could not be tested, by the reason, but for those that a cause blocks. */
  untested: Map<string, RequirementResult[]>;
  waived: RequirementResult[];
  /** The ids of the requirements that passed on trust, by the reason. */
  onTrust: Map<string, string[]>;
  /** The states of the environment that could not be brought about, each with why. */
  notTried: string[];
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}

/** A requirement's replay file and retained trace are those of this failure. */
export const exampleOf = (report: Report, id: string): Counterexample | undefined =>
  report.failures.find((failure) => failure.requirement === id);

export const isUntestedMust = ({ level, status, left_out }: RequirementResult): boolean =>
  level === "must" && status === "untested" && !left_out;

/** A check that found a failure has tried what it tries, even if that kept it from its end. */
function notTried({ checks, failures }: Report): string[] {
  const isMissed = ({ id, state }: CheckResult): boolean =>
    ["not_applicable", "unverified"].includes(state) && !failures.some(({ check }) => check === id);
  // Where several checks try the same, one that applies has the telling reason.
  const missed = [...groupBy(checks, ({ tries }) => tries)].flatMap(([tries, all]) =>
    tries && all.every(isMissed) ? (all.find(({ state }) => state === "unverified") ?? all.slice(0, 1)) : [],
  );
  return [...groupBy(missed, ({ reason }) => reason)].map(
    ([reason, all]) => `${all.map(({ tries }) => tries).join("; ")}: ${reason}`,
  );
}

/** The reason of a check, and so of its requirements, whose cases end early at a failure. */
export const stoppedAt = (id: string): string => `its cases stop at the failure of ${id}`;

const isMust = ({ requirement }: Failure): boolean => requirement.level === "must";

function causesIn(report: Report): Cause[] {
  const failureOf = (id: string): Failure[] => {
    const [requirement, example] = [report.requirements.find((it) => it.id === id), exampleOf(report, id)];
    return requirement && example ? [{ requirement, example }] : [];
  };
  return report.causes.flatMap(({ requirement, related }) =>
    failureOf(requirement).map((failure) => {
      // A should does not gate, so a must that it blocks has to stand by itself.
      const reasons = isMust(failure) ? [requirement, ...related].map(stoppedAt) : [];
      const blocked = report.requirements.filter((it) => isUntestedMust(it) && reasons.includes(it.reason ?? ""));
      return { ...failure, related: related.flatMap(failureOf), blocked };
    }),
  );
}

export function outline(report: Report): Outline {
  const all = causesIn(report);
  const failures = all.flatMap(({ requirement, example, related }) => [{ requirement, example }, ...related]);
  const blocked = all.flatMap((cause) => cause.blocked);
  const untested = report.requirements.filter((it) => isUntestedMust(it) && !blocked.includes(it));
  return {
    causes: all.filter(isMust),
    warnings: all.filter((it) => !isMust(it)),
    failedMusts: failures.filter(isMust),
    failedShoulds: failures.filter((it) => !isMust(it)),
    untested: groupBy(untested, ({ reason }) => reason ?? "no reason was given"),
    waived: report.requirements.filter(({ status }) => status === "waived"),
    notTried: notTried(report),
    onTrust: new Map(
      [...groupBy(report.on_trust, ({ reason }) => reason)].map(([reason, all]) => [
        reason,
        all.map((it) => it.requirement),
      ]),
    ),
  };
}

export const standing = ({ status, left_out }: RequirementResult): string =>
  left_out ? "left out" : STATUS_WORDS[status];

/** Such as "118 passed, 2 failed". */
function tally(report: Report, level: RequirementResult["level"]): string {
  const ofLevel = report.requirements.filter((requirement) => requirement.level === level);
  const groups = groupBy(ofLevel, standing);
  const words = [...Status.options.map((status) => STATUS_WORDS[status]), "left out"];
  return words.flatMap((word) => (groups.has(word) ? [`${groups.get(word)?.length} ${word}`] : [])).join(", ");
}

function causeOfVerdict(report: Report): string {
  const { causes, failedMusts, waived } = outline(report);
  const untested = report.requirements.filter(isUntestedMust).length;
  const { shard } = report.selection;
  const leftOut = shard ? `what is outside shard ${shard.index}/${shard.count}` : "what this run left out";
  const exceptions = [
    waived.length > 0 && counted(waived.length, "waived requirement"),
    (shard || report.requirements.some(({ left_out }) => left_out)) && leftOut,
  ].filter(Boolean);
  return {
    qualified: "every must that applies was tested and passed",
    accepted: `nothing is wrong but for ${exceptions.join(" and ") || leftOut}`,
    incomplete: `nothing failed, but ${counted(untested, "must")} could not be tested`,
    failed: [
      failedMusts.length > 0 &&
        `${counted(failedMusts.length, "must")} failed${causes.length < failedMusts.length ? `, from ${counted(causes.length, "cause")}` : ""}`,
      report.problems.length > 0 && `the run has ${counted(report.problems.length, "problem")}`,
    ]
      .filter(Boolean)
      .join(", and "),
  }[report.verdict];
}

/** What makes a verdict say less than it seems to. */
const caveats = ({ on_trust, effort, target }: Report): string[] =>
  [
    on_trust.length > 0 && `${counted(on_trust.length, "requirement")} on trust`,
    effort < 1 && `at the low effort ${effort}`,
    target.is_reference && "this tested rangecheck's own reference, not your code",
  ].filter((caveat) => typeof caveat === "string");

/** Why the verdict is what it is, as the end of a sentence. It holds no text of the target's. */
export const grounds = (report: Report): string => [causeOfVerdict(report), ...caveats(report)].join("; ");

/** What a waiver hides in this run. */
export function hiddenBy({ id, hidden = [] }: RequirementResult, { waivers }: Report): string {
  const named = waivers.find((waiver) => waiver.id === id)?.findings;
  return `Hides: ${hidden.join("; ")}${named ? "" : ". It names no findings, so it would hide any other too."}`;
}

function retried({ retries }: Report): string | undefined {
  const { unavailable = 0, dropped = 0 } = retries ?? {};
  const causes = `${number(unavailable)} after unavailable, ${number(dropped)} after a dropped connection`;
  return retries && (unavailable + dropped > 0 ? `${counted(unavailable + dropped, "call")}: ${causes}` : "no call");
}

export const targetName = ({ target }: Report): string =>
  oneLine(`${target.name} ${target.version}${target.commit ? ` (${target.commit})` : ""}`.trim());

function effortSpent(report: Report): string {
  const checks = report.checks.filter(({ cases }) => cases > 0).length;
  return `${counted(report.cases, "case")} of ${counted(checks, "check")} in ${duration(report.duration_ms)}, seed ${report.seed}${report.effort === 1 ? "" : `, effort ${report.effort}`}`;
}

const stated = (all: [string, string | false | undefined][]): [string, string][] =>
  all.flatMap(([label, value]) => (value ? [[label, value]] : []));

/** The figures of a run, each with its label. They hold no text of the target's. */
export function figures(report: Report): [string, string][] {
  const code = report.code_coverage;
  return stated([
    ["Musts", tally(report, "must")],
    ["Shoulds", tally(report, "should")],
    ["Code", code && `${percent(code.lines)} of lines, ${percent(code.branches)} of branches`],
    ["Run", effortSpent(report)],
    ["Retried", retried(report)],
  ]);
}

/** What the generated cases reached, in figures like those. */
export function reach(report: Report): [string, string][] {
  const { inputs, pairs } = report;
  const classes = classesReached(report);
  const situations = new Set(pairs?.flatMap((pair) => pair.split(" + "))).size;
  return stated([
    [
      "Inputs",
      classes > 0 && `${number(classes)} classes reached in ${counted(Object.keys(inputs).length, "dimension")}`,
    ],
    ["Pairs", pairs && `${counted(pairs.length, "pair")} of situations reached, of ${situations} situations`],
  ]);
}

export const classesReached = ({ inputs }: Report): number =>
  Object.values(inputs).flatMap((counts) => Object.values(counts).filter((count) => count > 0)).length;
