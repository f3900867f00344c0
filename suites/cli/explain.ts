import { UsageError } from "../../reports/usage-error.ts";
import { packageFile } from "../../spec/installation.ts";
import {
  isRequirementId,
  REQUIREMENTS,
  type RequirementId,
  requirement,
  SUITE_OF_PROFILE,
} from "../../spec/requirements.ts";
import type { Check } from "../engine/check.ts";
import { ALL_CHECKS, checksOf } from "./list.ts";

function checkLine({ id, covers, supplementary }: Check, of: RequirementId): string {
  const others = covers.filter((it) => it !== of);
  const shown = others.length > 3 ? `${others.length} other requirements` : others.join(", ");
  return `  ${id}${supplementary ? " (supplementary)" : ""}${shown && `, which also covers ${shown}`}`;
}

function explanation(id: RequirementId): string {
  const { level, profile, page, text } = requirement(id);
  return [
    `${id} (${level}, ${profile})`,
    `  ${text}`,
    "",
    "Checks",
    ...checksOf(id).map((check) => checkLine(check, id)),
    "",
    `Spec  ${packageFile(`spec/${page}`)}`,
    `Run   npx rangecheck ${SUITE_OF_PROFILE[profile]} --only ${id}`,
  ].join("\n");
}

/** `rangecheck explain ID`, for the id of a requirement or of a check. */
export function explain(id: string): number {
  const ids = isRequirementId(id) ? [id] : ALL_CHECKS.find((check) => check.id === id)?.covers;
  if (!ids) {
    const near = REQUIREMENTS.map((it) => it.id).filter((it) => it.startsWith(`${id.split(".")[0]}.`));
    const hint = near.length > 0 ? `There are ${near.join(", ")}.` : "`rangecheck list` shows them.";
    throw new UsageError(`"${id}" is no requirement and no check. ${hint}`);
  }
  console.log(ids.map(explanation).join("\n\n"));
  return 0;
}
