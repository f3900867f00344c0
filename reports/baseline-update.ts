import { isMap, isScalar, YAMLMap } from "yaml";
import { conclude, isStale } from "../spec/judges/verdict.ts";
import { isRequirementId } from "../spec/requirements.ts";
import type { Report, Waiver } from "../spec/schemas/report.ts";
import type { Baseline } from "./baseline.ts";
import { exampleOf, isUntestedMust } from "./outline.ts";
import { oneLine, printable } from "./text.ts";

export const EMPTY_BASELINE = `# Requirements that \`rangecheck run --baseline\` waives, each with a reason.
schema_version: 1
waivers:
`;

export interface BaselineUpdate {
  text: string;
  added: Waiver[];
  removed: Waiver[];
}

/** Makes a baseline fit a report. Waivers that are still needed keep their reasons, order and comments. */
export function updateBaseline({ waivers, document }: Baseline, report: Report): BaselineUpdate {
  const { requirements } = conclude({ ...report, waivers: [] });
  const removed = waivers.filter((waiver) => !isRequirementId(waiver.id) || isStale(waiver, report, requirements));
  const added = requirements
    .filter((it) => (it.level === "must" && it.status === "fail") || isUntestedMust(it))
    .filter((it) => !waivers.some(({ id }) => id === it.id))
    .map(({ id, status, reason }): Waiver => {
      const why = status === "fail" ? `Found: ${exampleOf(report, id)?.message}` : `Untested: ${reason}`;
      const earlier = report.waivers.find((waiver) => waiver.id === id);
      return earlier ?? { id, reason: printable(oneLine(why)), intermittent: false };
    });

  const present = document.get("waivers");
  const entries = isMap(present) ? present : new YAMLMap();
  entries.items = entries.items.filter(
    ({ key }) => !removed.some(({ id }) => id === String(isScalar(key) ? key.value : key).trim()),
  );
  for (const { id, reason, intermittent } of added) {
    entries.add(document.createPair(id, intermittent ? { reason, intermittent: "true" } : { reason }));
  }
  entries.flow = entries.items.length === 0;
  document.set("waivers", entries);
  return { text: document.toString({ lineWidth: 0 }), added, removed };
}
