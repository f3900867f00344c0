import { type Document, isMap, isScalar, type Pair, YAMLMap } from "yaml";
import { sameJson } from "../spec/judges/finding.ts";
import { conclude, isStale, requirementsOf } from "../spec/judges/verdict.ts";
import { foundOf, UNTESTED } from "../spec/judges/waivers.ts";
import { isRequirementId } from "../spec/requirements.ts";
import type { Report, RequirementResult, Waiver } from "../spec/schemas/report.ts";
import type { Baseline } from "./baseline.ts";
import { exampleOf, isUntestedMust } from "./outline.ts";
import { oneLine, printable } from "./text.ts";

export const EMPTY_BASELINE = `# Requirements that \`--baseline\` waives, each with a reason and the findings that it covers.
schema_version: 2
waivers:
`;

export interface BaselineUpdate {
  text: string;
  /** New waivers, and those that have gained a finding. */
  added: Waiver[];
  removed: Waiver[];
  count: number;
}

/** The waiver that a requirement needs in this run, which adds to what an earlier one covers. */
function waiverFor({ id, status, reason }: RequirementResult, report: Report, earlier?: Waiver): Waiver {
  const kinds = foundOf(report, id).flatMap(({ kind }) => kind ?? []);
  const why = printable(
    oneLine(status === "fail" ? `Found: ${exampleOf(report, id)?.message}` : `Untested: ${reason}`),
  );
  // A reason for being untested is none for a failure, nor the other way round.
  const stands =
    earlier && (!earlier.findings || earlier.findings.some((kind) => (kind === UNTESTED) === (status !== "fail")));
  const kept = stands || earlier?.intermittent ? (earlier?.findings ?? []) : [];
  const findings = kinds.length > 0 ? [...new Set([...kept, ...kinds])] : stands ? earlier.findings : undefined;
  return {
    id,
    reason: stands ? earlier.reason : why,
    intermittent: earlier?.intermittent ?? false,
    ...(findings && { findings }),
  };
}

const idOf = ({ key }: Pair): string => String(isScalar(key) ? key.value : key).trim();

/** Writes a waiver into its entry, whose comments stay. */
function write(document: Document, entries: YAMLMap, { id, reason, intermittent, findings }: Waiver): void {
  const pair = entries.items.find((it) => idOf(it) === id) ?? document.createPair(id, {});
  if (!entries.items.includes(pair)) entries.add(pair);
  const fields = isMap(pair.value) ? pair.value : (document.createNode({ reason: pair.value }) as YAMLMap);
  pair.value = fields;
  if (String(fields.get("reason")).trim() !== reason) fields.set("reason", reason);
  if (intermittent && !fields.has("intermittent")) fields.set("intermittent", "true");
  if (findings) fields.set("findings", document.createNode(findings));
  else fields.delete("findings");
}

/** Makes a baseline fit a report. Waivers that are still needed keep their reasons, order and comments. */
export function updateBaseline({ waivers, document }: Baseline, report: Report): BaselineUpdate {
  const { requirements } = conclude({ ...report, waivers: [] }, requirementsOf(report));
  const own = (id: string): Waiver | undefined => waivers.find((waiver) => waiver.id === id);
  const removed = waivers.filter((waiver) => !isRequirementId(waiver.id) || isStale(waiver, report, requirements));
  const added = requirements
    .filter((it) => (it.status === "fail" && (it.level === "must" || own(it.id))) || isUntestedMust(it))
    .map((it) => waiverFor(it, report, own(it.id) ?? report.waivers.find(({ id }) => id === it.id)))
    .filter((waiver) => !sameJson(waiver, own(waiver.id)));

  const present = document.get("waivers");
  const entries = isMap(present) ? present : new YAMLMap();
  entries.items = entries.items.filter((pair) => !removed.some(({ id }) => id === idOf(pair)));
  for (const waiver of added) write(document, entries, waiver);
  entries.flow = entries.items.length === 0;
  if (added.some(({ findings }) => findings)) document.set("schema_version", "2");
  document.set("waivers", entries);
  return { text: document.toString({ lineWidth: 0 }), added, removed, count: entries.items.length };
}
