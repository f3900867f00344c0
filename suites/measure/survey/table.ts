import type { Defect, SurveyRow } from "../../../fixtures/survey/row.ts";
import { counted } from "../../../reports/text.ts";
import { requirement } from "../../../spec/requirements.ts";
import type { Examined } from "./examine.ts";

const SOURCES = { npm: "npm", debian: "Debian", conda: "conda-forge" };

/** Padded as the formatter pads it, so that a rewritten page passes the lint. */
function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => cell.replaceAll("|", "\\|")));
  const widths = (cells[0] ?? []).map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string => `| ${widths.map((width, at) => (row[at] ?? "").padEnd(width)).join(" | ")} |`;
  return cells
    .toSpliced(
      1,
      0,
      widths.map((width) => "-".repeat(width)),
    )
    .map(line)
    .join("\n");
}

const isMust = ({ fails }: Defect): boolean => fails.some((id) => requirement(id).level === "must");
const sourceOf = ({ packages }: SurveyRow): string =>
  Object.entries(SOURCES)
    .flatMap(([key, name]) => (key in packages ? [name] : []))
    .join(", ");

function section(results: Examined[]): string {
  const rows = results.map(({ row }) => row);
  const defects = rows.flatMap((row) => row.defects);
  const withoutCode = rows.filter(({ attachedBy }) => attachedBy.startsWith("its command")).length;
  const programs = results.map(({ row, verdict = "" }) => [
    row.name,
    row.version,
    sourceOf(row),
    row.attachedBy,
    verdict,
    String(row.defects.length),
  ]);
  const findings = rows.flatMap(({ name, defects }) =>
    defects.map((it) => [name, it.fails.map((id) => `\`${id}\``).join(", "), isMust(it) ? "must" : "should", it.says]),
  );
  return [
    `Of ${counted(rows.length, "program")}, ${withoutCode} attached with no code. Confirmed departures: ${defects.length}, of which ${defects.filter(isMust).length} from a must.`,
    table([["program", "version", "from", "attached by", "verdict", "departures"], ...programs]),
    table([["program", "requirement", "level", "what it does"], ...findings]),
  ].join("\n\n");
}

/** The page, with what stands between a suite's two marks made anew. */
export const withSection = (page: string, suite: SurveyRow["suite"], results: Examined[]): string =>
  page.replace(
    new RegExp(`(<!-- ${suite} -->)[^]*(<!-- end of ${suite} -->)`),
    (_whole, start: string, end: string) => `${start}\n\n${section(results)}\n\n${end}`,
  );
