import type { Report, RequirementResult } from "../../spec/schemas/report.ts";
import { type Markup, markup } from "../markup.ts";
import { exampleOf, groupBy, standing } from "../outline.ts";
import { counted } from "../text.ts";
import { note, SIGNS, sentence, statusBadge, toneOf } from "./parts.ts";

function cell(requirement: RequirementResult): Markup {
  const tone = toneOf(requirement);
  return markup`<span class="cell ${tone}" title="${requirement.id}: ${standing(requirement)}">${SIGNS[tone]}</span>`;
}

function row(requirement: RequirementResult, report: Report): Markup {
  const { id, level, text, checks, cases, reason } = requirement;
  const tested = checks.length > 0 ? `${counted(cases, "case")} of ${checks.join(", ")}` : "no check";
  return markup`<li id="${id}">${statusBadge(requirement)} <code class="id">${id}</code> <span class="level">${level}</span>
${exampleOf(report, id) && ["fail", "waived"].includes(requirement.status) && markup`<a href="#failure-${id}">See the failure</a>`}
<p>${sentence(text)}</p>${note(reason ? `${tested} · ${reason}` : tested)}</li>`;
}

/** Each topic is a strip with a cell for each requirement, and opens to their sentences, checks and cases. */
export function matrixSection(report: Report): Markup {
  const topics = [...groupBy(report.requirements, ({ id }) => id.split(".")[0])].map(([topic, requirements]) => {
    const passed = requirements.filter(({ status }) => status === "pass").length;
    return markup`<details class="topic"><summary><span class="name">${topic}</span>
<span class="cells" aria-hidden="true">${requirements.map(cell)}</span>
<span class="count">${passed}/${requirements.length}<span class="unseen"> passed</span></span></summary>
<ul>${requirements.map((requirement) => row(requirement, report))}</ul></details>`;
  });
  const legend = [...groupBy(report.requirements, (it) => `${standing(it)} ${toneOf(it)}`).values()].map(
    ([first, ...rest]) =>
      first &&
      markup`<span>${cell(first)} ${rest.length + 1} ${standing(first)}${first.status === "fail" && ` (${first.level})`}</span>`,
  );
  return markup`<p class="legend">${legend}</p><div class="card topics">${topics}</div>`;
}
