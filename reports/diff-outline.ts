import type { Report } from "../spec/schemas/report.ts";
import type { Change, ChangedCause, Difference, Gap } from "./diff.ts";
import { groupBy, targetName } from "./outline.ts";
import { counted } from "./text.ts";

/** A line of our own words, which ends in text that a target may have written. */
export interface Line {
  label: string;
  text: string;
}

export interface Entry extends Line {
  details: Line[];
}

export interface Section {
  title: string;
  tone: "bad" | "doubtful" | "good" | "neutral";
  entries: Entry[];
}

/** What both formats tell of a difference, in the order of its weight. */
export interface DiffOutline {
  verdict: "worse" | "no worse";
  grounds: string;
  sections: Section[];
  runs: Line[];
}

const MAX_LISTED_IDS = 12;

const listed = (ids: string[]): string =>
  ids.slice(0, MAX_LISTED_IDS).join(", ") +
  (ids.length > MAX_LISTED_IDS ? `, and ${ids.length - MAX_LISTED_IDS} more` : "");

const kindsOf = ({ findings }: Change): string => findings.map(({ kind, message }) => kind ?? message).join("; ");

function nameOf({ id, level, waived, otherwise }: Change, isNew: boolean): string {
  const remarks = [
    level,
    otherwise === "fails" && (isNew ? "failed in another way before" : "still fails in another way"),
    otherwise === "untested" && "not tested before",
    isNew && waived && "waived",
  ];
  return `${id} (${remarks.filter(Boolean).join(", ")})`;
}

function causeEntries({ requirement, summary, changes: [first, ...others] }: ChangedCause, isNew: boolean): Entry[] {
  if (!first) return [];
  const { id, example, findings } = first;
  const isRoot = id === requirement;
  const text = (isRoot && example ? summary : findings[0]?.message) ?? "";
  const toMend = isNew ? example : undefined;
  const values = toMend && text.endsWith(` ${toMend.expected}`) ? undefined : toMend;
  const details = [
    !isRoot && { label: "Follows from", text: requirement },
    findings.length > 1 && { label: "Findings", text: kindsOf(first) },
    values && { label: "Expected", text: values.expected },
    values && { label: "Actual", text: values.actual },
    ...others.map((it) => ({ label: `Also ${nameOf(it, isNew)}`, text: kindsOf(it) })),
    toMend && { label: "Replay", text: toMend.replay },
  ];
  return [{ label: nameOf(first, isNew), text, details: details.flatMap((it) => it || []) }];
}

function gapEntries(gaps: Gap[]): Entry[] {
  return [...groupBy(gaps, ({ reason }) => reason)].map(([reason, all]) => {
    const byLevel = groupBy(all, ({ level }) => level);
    const groups = groupBy(all, ({ failedBefore }) => (failedBefore ? "Failed before, and may still" : "Requirements"));
    return {
      label: [...byLevel].map(([level, { length }]) => counted(length, level)).join(" and "),
      text: reason,
      details: [...groups].map(([label, some]) => ({ label, text: listed(some.map(({ id }) => id)) })),
    };
  });
}

const idEntries = (ids: string[]): Entry[] =>
  ids.length === 0 ? [] : [{ label: counted(ids.length, "requirement"), text: listed(ids), details: [] }];

function described(report: Report): string {
  const { verdict, profiles, suite, seed, effort, selection } = report;
  return [
    `${targetName(report)} over ${report.target.transport}: ${verdict} (${profiles.join(", ")})`,
    `rangecheck ${suite.version}, seed ${seed}, effort ${effort}`,
    selection.only && `only ${counted(selection.only.length, "requirement")}`,
    selection.shard && `shard ${selection.shard.index}/${selection.shard.count}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** What may explain a difference other than a change in the target. */
function caveats({ before, after, newlyFailing, mended }: Difference): Line[] {
  const namesNoKinds = ({ failures }: Report): boolean => failures.some(({ kind }) => kind === undefined);
  const isOtherSuite =
    before.suite.spec_sha256 !== after.suite.spec_sha256 || before.suite.version !== after.suite.version;
  return [
    [before, after].some(namesNoKinds) &&
      "A report of version 1 names no kinds of finding, so its failures were compared by requirement.",
    isOtherSuite &&
      newlyFailing.length + mended.length > 0 &&
      "Two versions of rangecheck made these runs, so a change may be in the checks.",
    mended.length > 0 &&
      after.effort < before.effort &&
      "The new run had a lower effort, and may have missed a rare fault.",
  ].flatMap((text) => (text ? [{ label: "Note", text }] : []));
}

function groundsOf({ newlyFailing, mended, gaps, stillFailing }: Difference): string {
  const changed = (causes: ChangedCause[]): number => causes.flatMap(({ changes }) => changes).length;
  const untested = gaps.filter(({ gates }) => gates).length;
  return [
    newlyFailing.length > 0
      ? `new findings in ${counted(changed(newlyFailing), "requirement")}, from ${counted(newlyFailing.length, "cause")}`
      : "no new finding",
    untested > 0 && `${counted(untested, "must")} newly untested`,
    gaps.length > untested && `${gaps.length - untested} ${untested > 0 ? "more " : ""}no longer tested`,
    mended.length > 0 && `${changed(mended)} mended`,
    stillFailing.length > 0 && `${stillFailing.length} still failing`,
  ]
    .filter(Boolean)
    .join("; ");
}

export function outlineDiff(difference: Difference): DiffOutline {
  const { before, after, newlyFailing, mended, gaps, stillFailing, newlyTested } = difference;
  const sections: Section[] = [
    { title: "Newly failing", tone: "bad", entries: newlyFailing.flatMap((it) => causeEntries(it, true)) },
    { title: "Newly untested musts", tone: "bad", entries: gapEntries(gaps.filter(({ gates }) => gates)) },
    {
      title: "No longer tested, which does not gate",
      tone: "doubtful",
      entries: gapEntries(gaps.filter(({ gates }) => !gates)),
    },
    { title: "Mended", tone: "good", entries: mended.flatMap((it) => causeEntries(it, false)) },
    { title: "Still failing", tone: "neutral", entries: idEntries(stillFailing) },
    { title: "Newly tested, and passing", tone: "neutral", entries: idEntries(newlyTested) },
  ];
  return {
    verdict: difference.isWorse ? "worse" : "no worse",
    grounds: groundsOf(difference),
    sections: sections.filter(({ entries }) => entries.length > 0),
    runs: [{ label: "Old", text: described(before) }, { label: "New", text: described(after) }, ...caveats(difference)],
  };
}
