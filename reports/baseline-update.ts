import { sameJson } from "../spec/judges/finding.ts";
import { BAILED, conclude, hasBailed, isStale, isWhole, requirementsOf } from "../spec/judges/verdict.ts";
import { foundOf, UNTESTED } from "../spec/judges/waivers.ts";
import { isRequirementId } from "../spec/requirements.ts";
import type { Report, RequirementResult, Waiver } from "../spec/schemas/report.ts";
import type { Baseline } from "./baseline.ts";
import { BaselineEditor } from "./baseline-editor.ts";
import { groupBy, isUntestedMust } from "./outline.ts";
import { oneLine, printable } from "./text.ts";

export const EMPTY_BASELINE = `# Requirements that \`--baseline\` waives, grouped by cause, each with the findings that it covers.
# Put your own reasons in place of these. \`rangecheck baseline\` keeps them, and your comments.
schema_version: 2
waivers:
`;

/** How the reasons begin that `rangecheck baseline` writes. */
const GENERATED = /^(Found: |Untested: |Follows from )/;

export interface BaselineUpdate {
  text: string;
  /** New waivers, and those that have gained a finding. */
  added: Waiver[];
  removed: Waiver[];
  /** The comments that went with the removed waivers. */
  removedComments: string[];
  count: number;
}

/** A requirement that needs a waiver, with the reason to write for it. */
interface Need {
  result: RequirementResult;
  reason: string;
}

/** Each cause with what follows from it, and then what is untested for other reasons. */
function needsByCause(report: Report): Need[][] {
  const results = (ids: string[]): RequirementResult[] => report.requirements.filter(({ id }) => ids.includes(id));
  const untested = groupBy(
    report.requirements.filter((it) => isUntestedMust(it) && it.reason !== BAILED),
    ({ reason }) => `Untested: ${reason}`,
  );
  const take = (test: (reason: string) => boolean): Need[][] =>
    [...untested]
      .filter(([reason]) => test(reason) && untested.delete(reason))
      .map(([reason, musts]) => musts.map((result) => ({ result, reason })));
  const failed = report.causes.map(({ requirement, related, summary }) => [
    ...results([requirement]).map((result) => ({
      result,
      reason: `Found: ${summary}`,
    })),
    ...results(related).map((result) => ({ result, reason: `Follows from ${requirement}: ${summary}` })),
    ...take((reason) => [requirement, ...related].some((id) => reason.endsWith(` ${id}`))).flat(),
  ]);
  return [...failed, ...take(() => true)];
}

/** The waiver that a requirement needs in this run, which adds to what an earlier one covers. */
function waiverFor({ result: { id, status }, reason }: Need, report: Report, earlier?: Waiver): Waiver {
  // A part of a run does not meet every finding, so it cannot narrow a waiver that covers any.
  if (earlier && !earlier.findings && (!isWhole(report) || hasBailed(report))) return earlier;
  const kinds = foundOf(report, id).flatMap(({ kind }) => kind ?? []);
  // A reason for being untested is none for a failure, nor the other way round.
  const stands =
    earlier && (!earlier.findings || earlier.findings.some((kind) => (kind === UNTESTED) === (status !== "fail")));
  const kept = stands || earlier?.intermittent ? (earlier?.findings ?? []) : [];
  const findings = kinds.length > 0 ? [...new Set([...kept, ...kinds])] : stands ? earlier.findings : undefined;
  return {
    id,
    reason: earlier && (stands || !GENERATED.test(earlier.reason)) ? earlier.reason : printable(oneLine(reason)).trim(),
    intermittent: earlier?.intermittent ?? false,
    ...(findings && { findings }),
  };
}

/**
 * Makes a baseline fit a report. Waivers that are still needed keep their reasons, order and comments. Causes decide
 * only where a waiver stands and what its reason says, so a later version that groups them otherwise waives the same.
 */
export function updateBaseline({ waivers, document }: Baseline, stored: Report): BaselineUpdate {
  const report = conclude({ ...stored, waivers: [] }, requirementsOf(stored));
  const own = (id: string): Waiver | undefined => waivers.find((waiver) => waiver.id === id);
  const editor = new BaselineEditor(document);
  const passes = (waiver: Waiver): boolean => !hasBailed(report) && isStale(waiver, report, report.requirements);
  const removed = waivers.filter((it) => !isRequirementId(it.id) || passes(it));
  const removedComments = removed.flatMap(({ id }) => editor.remove(id));

  const added: Waiver[] = [];
  for (const needs of needsByCause(report)) {
    const group = needs.map(({ result }) => result.id);
    for (const need of needs) {
      const { id, level } = need.result;
      if (level === "should" && !own(id)) continue;
      const waiver = waiverFor(need, report, own(id) ?? stored.waivers.find((it) => it.id === id));
      if (sameJson(waiver, own(id))) continue;
      editor.write(waiver, own(id), group);
      added.push(waiver);
    }
  }
  return { text: editor.text(), added, removed, removedComments, count: editor.count };
}
