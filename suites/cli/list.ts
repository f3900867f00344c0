import { REQUIREMENTS, type RequirementId } from "../../spec/requirements.ts";
import { CLIENT_CHECKS } from "../client/checks/index.ts";
import type { Check } from "../engine/check.ts";
import { HTTP_CHECKS } from "../http/checks/index.ts";
import { PAGING_CHECKS } from "../paging/checks/index.ts";
import { SERVER_CHECKS } from "../server/checks/index.ts";

export const ALL_CHECKS: Check[] = [...SERVER_CHECKS, ...CLIENT_CHECKS, ...PAGING_CHECKS, ...HTTP_CHECKS];

export const checksOf = (id: RequirementId): Check[] => ALL_CHECKS.filter(({ covers }) => covers.includes(id));

/** `rangecheck list`. */
export function list({ json }: { json?: boolean }): number {
  const rows = REQUIREMENTS.map((it) => ({ ...it, checks: checksOf(it.id).map(({ id }) => id) }));
  const width = Math.max(...rows.map(({ id }) => id.length)) + 2;
  const line = (id: string, level: string, profile: string, checks: string): string =>
    id.padEnd(width) + level.padEnd(8) + profile.padEnd(9) + checks;
  const table = [
    line("REQUIREMENT", "LEVEL", "PROFILE", "CHECKS"),
    ...rows.map(({ id, level, profile, checks }) => line(id, level, profile, checks.join(", "))),
  ];
  console.log(json ? JSON.stringify(rows, null, 2) : table.join("\n"));
  return 0;
}
