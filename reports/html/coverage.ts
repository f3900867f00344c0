import type { CodeCoverage, Report } from "../../spec/schemas/report.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { classesReached } from "../outline.ts";
import { counted, number, percent } from "../text.ts";
import { bar, facts, note, table } from "./parts.ts";

const words = (name: string): string => name.replaceAll("_", " ");

const figure = (title: string, value: string, detail: Content): Markup =>
  markup`<div class="card figure"><h3>${title}</h3><strong>${value}</strong>${note(detail)}</div>`;

function requirementFigure({ requirements }: Report): Markup {
  const applying = requirements.filter(({ status }) => status !== "not_applicable");
  const decided = applying.filter(({ status }) => status === "pass" || status === "fail");
  return figure("Requirements", `${decided.length} of ${applying.length}`, "that apply were tested and not waived");
}

function inputFigure(report: Report): Markup {
  const dimensions = counted(Object.keys(report.inputs).length, "dimension");
  return figure("Inputs", `${number(classesReached(report))} classes`, `reached by the generators, in ${dimensions}`);
}

function codeFigure(code: CodeCoverage | undefined): Markup {
  if (!code) return figure("Code", "Not measured", markup`<code>--coverage</code> measures a Node target`);
  const gate = (kind: "lines" | "branches"): string =>
    code.thresholds[kind] ? ` (gate: ${code.thresholds[kind]}%)` : "";
  return figure(
    "Code",
    percent(code.lines),
    `of lines${gate("lines")}, and ${percent(code.branches)} of branches${gate("branches")}`,
  );
}

function dimension([name, counts]: [string, Record<string, number>]): Markup {
  const classes = Object.entries(counts).sort(([, a], [, b]) => b - a);
  const most = classes[0]?.[1] ?? 0;
  const rows = classes.map(
    ([label, count]) => markup`<li><span>${label}</span>${bar(count / most)}<span>${number(count)}</span></li>`,
  );
  return markup`<div class="dimension"><h4>${words(name)}</h4><ul>${rows}</ul></div>`;
}

function codeByFile({ files }: CodeCoverage): Markup {
  const rows = files.map(({ path, lines, branches }) => [
    markup`<code>${path}</code>`,
    ...[lines, branches].map((share) => markup`${percent(share)}${bar(share.covered / share.total)}`),
  ]);
  return markup`<details class="card"><summary>Code by file</summary>${table(["File", "Lines", "Branches"], rows)}
${note(markup`Line by line: <a href="coverage/index.html">coverage/index.html</a>`)}</details>`;
}

export function coverageSection(report: Report): Markup {
  const dimensions = Object.entries(report.inputs).map(dimension);
  return markup`<div class="figures">${requirementFigure(report)}${inputFigure(report)}${codeFigure(report.code_coverage)}</div>
${dimensions.length > 0 && markup`<details class="card"><summary>Cases by input class</summary><div class="dimensions">${dimensions}</div></details>`}
${report.code_coverage && codeByFile(report.code_coverage)}`;
}

function amount(name: string, value: number | null): Content {
  if (value === null) return "unavailable";
  if (!name.includes("bytes") || value < 1024) return number(value);
  const [unit, size] = value < 2 ** 20 ? ["KiB", 1024] : ["MiB", 2 ** 20];
  return markup`${number(value / size)} ${unit} <span class="note">${number(value)}</span>`;
}

export function resourcesSection({ resources }: Report): Markup | undefined {
  const rows = Object.entries(resources).map(([name, { value }]): [string, Content] => [
    words(name),
    amount(name, value),
  ]);
  if (rows.length === 0) return undefined;
  return markup`${note("What reads of a large artifact cost, as seen from outside the target.")}
<div class="card">${facts(rows)}</div>`;
}
