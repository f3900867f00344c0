import type { CheckResult, Counterexample, Report, RequirementResult } from "../../spec/schemas/report.ts";
import { type Markup, markup } from "../markup.ts";
import { exampleOf, groupBy, standing, stoppedAt } from "../outline.ts";
import { counted } from "../text.ts";
import { badge, note, SIGNS, sentence, type Tone, toneOf } from "./parts.ts";

interface Row {
  requirement: RequirementResult;
  /** Its standing, by which the page filters. A pass on trust is set apart from the others. */
  state: string;
  tone: Tone;
  reason?: string;
}

/** The weightiest first. */
const TONES: Tone[] = ["bad", "warn", "unknown", "info", "good", "quiet"];

function rowOf(requirement: RequirementResult, { on_trust }: Report): Row {
  const trust = on_trust.find((it) => it.requirement === requirement.id);
  if (trust) return { requirement, state: "on trust", tone: "info", reason: trust.reason };
  return { requirement, state: standing(requirement), tone: toneOf(requirement), reason: requirement.reason };
}

function checkBadge({ id, state, cases, reason }: CheckResult, example: Counterexample | undefined): Markup {
  if (id === example?.check) return badge("bad", "found the failure");
  if (example && reason === stoppedAt(example.requirement)) return badge("bad", "failed");
  if (state === "unverified") return badge("unknown", "untested");
  if (state !== "verified") return badge("quiet", state.replace("_", " "));
  if (cases === 0) return badge("quiet", "no case");
  // A report keeps one failure of a requirement, and does not say which other checks met it too.
  return example ? badge("quiet", "ran") : badge("good", "passed");
}

function checkItem(check: CheckResult, id: string, example: Counterexample | undefined): Markup {
  const isFinder = check.id === example?.check;
  const remarks = [
    isFinder && check.cases === 0 ? "at first contact" : counted(check.cases, "case"),
    !check.covers.includes(id) && "it came upon this while testing something else",
    check.supplementary && "supplementary",
    !isFinder && check.reason,
    check.trusted?.[id] && `on trust: ${check.trusted[id]}`,
  ].filter(Boolean);
  return markup`<li>${checkBadge(check, example)} <span><code>${check.id}</code> <span class="note">${remarks.join(" · ")}</span></span></li>`;
}

function item({ requirement: { id, level, text, checks }, state, tone, reason }: Row, report: Report): Markup {
  const example = ["failed", "waived"].includes(state) ? exampleOf(report, id) : undefined;
  const results = [...new Set([example?.check, ...checks])].flatMap(
    (name) => report.checks.find((check) => check.id === name) ?? [],
  );
  return markup`<details class="requirement" id="${id}" data-state="${state}">
<summary><span>${badge(tone, state)} <code class="id">${id}</code> <span class="level">${level}</span>
<span class="sentence">${sentence(text)}</span></span></summary>
${reason && note(reason)}<ul class="checks">${results.map((check) => checkItem(check, id, example))}</ul>
${example && markup`<p><a href="#failure-${id}">See the failure</a></p>`}</details>`;
}

/** A strip with a cell for each requirement. It is open from the start if one asks for attention, or it is all there is. */
function topic([name, rows]: [string | undefined, Row[]], report: Report): Markup {
  const cells = rows.map(
    ({ requirement, state, tone }) =>
      markup`<span class="cell ${tone}" title="${requirement.id}: ${state}">${SIGNS[tone]}</span>`,
  );
  const counts = [...groupBy(byWeight(rows), ({ state }) => state)].map(
    ([state, all]) => `${all.length}\u00a0${state}`,
  );
  const open =
    rows.length === report.requirements.length || rows.some(({ tone }) => tone !== "good" && tone !== "quiet");
  return markup`<details class="topic"${open && markup` open`}><summary><span class="name">${name}</span>
<span class="cells" aria-hidden="true">${cells}</span> <span class="note">${counts.join(", ")}</span></summary>
${rows.map((row) => item(row, report))}</details>`;
}

const byWeight = (rows: Row[]): Row[] => rows.toSorted((a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone));

/** The controls that browser/filter.ts brings to life. */
function filters(rows: Row[]): Markup {
  const states = [...groupBy(byWeight(rows), ({ state }) => state)].map(
    ([state, all]) =>
      markup`<label class="chip ${all[0]?.tone}"><input type="checkbox" name="state" value="${state}"${state !== "left out" && markup` checked`}> ${all.length} ${state}</label>`,
  );
  return markup`<form id="filters" class="scripted" role="search" autocomplete="off">
<input type="search" id="search" aria-label="Search the requirements" placeholder="Search ids, sentences and checks">
<div role="group" aria-label="Show">${states}</div><span id="matches" class="note" role="status"></span></form>`;
}

export function requirementsSection(report: Report): Markup {
  const rows = report.requirements.map((requirement) => rowOf(requirement, report));
  const topics = [...groupBy(rows, ({ requirement }) => requirement.id.split(".")[0])];
  return markup`${filters(rows)}<div class="card topics">${topics.map((it) => topic(it, report))}</div>`;
}
