import { summaryOf } from "../../spec/judges/causes.ts";
import { cut, sameJson } from "../../spec/judges/finding.ts";
import type { Traces } from "../../spec/schemas/evidence.ts";
import type { Counterexample, Report, RequirementResult } from "../../spec/schemas/report.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { type Cause, exampleOf, type Failure, hiddenBy, outline } from "../outline.ts";
import { counted } from "../text.ts";
import { account } from "./failure.ts";
import { badge, requirementLink, sentence, statusBadge, type Tone, toneOf } from "./parts.ts";

const MAX_HEADLINE_CHARACTERS = 200;

export const headline = (example: Counterexample): string => cut(summaryOf(example), MAX_HEADLINE_CHARACTERS);

interface Card {
  requirement: RequirementResult;
  title: string;
  /** Stands before the requirement's id, in place of its status. */
  flag?: Markup;
  /** Stays in view while the card is closed. */
  remark?: Content;
  body: Content;
  open?: boolean;
}

function card({ requirement, title, flag = statusBadge(requirement), remark, body, open }: Card): Markup {
  const { id, level, text, status, reason } = requirement;
  return markup`<details class="card failure ${toneOf(requirement)}" id="failure-${id}"${open && markup` open`}>
<summary><span>${flag} <code class="id">${id}</code> <span class="level">${level}</span>
<strong class="headline">${title}</strong>${status === "fail" && reason && markup`<span class="remark">New: ${reason}</span>`}${remark && markup`<span class="remark">${remark}</span>`}</span></summary>
<blockquote>${sentence(text)} <a href="#${id}">Its checks</a></blockquote>${body}</details>`;
}

const isSameCase = (a: Counterexample, b: Counterexample): boolean => a.check === b.check && sameJson(a.given, b.given);

function consequences(cause: Cause, traces: Traces): Content {
  const { related, blocked } = cause;
  const relatedCard = ({ requirement, example }: Failure, index: number): Markup => {
    const twin = [cause, ...related.slice(0, index)].find((it) => isSameCase(it.example, example))?.requirement.id;
    const body = account(example, traces.failures[requirement.id]);
    return card({ requirement, title: headline(example), body, remark: twin && `The same case as ${twin}.` });
  };
  return [
    related.length > 0 && markup`<h4>What follows from it</h4>${related.map(relatedCard)}`,
    blocked.length > 0 &&
      markup`<h4>What cannot be tested until it is mended</h4><p class="links">${blocked.map(({ id }) => requirementLink(id))}</p>`,
  ];
}

function causeCard(cause: Cause, traces: Traces, flag?: Markup, open = false): Markup {
  const { requirement, example, related, blocked } = cause;
  const effects = [
    related.length > 0 && `fails ${counted(related.length, "more requirement")}`,
    blocked.length > 0 && `leaves ${counted(blocked.length, "must")} untested`,
  ].filter(Boolean);
  const body = [account(example, traces.failures[requirement.id]), consequences(cause, traces)];
  const remark = effects.length > 0 && `This cause ${effects.join(", and ")}.`;
  return card({ requirement, title: headline(example), flag, remark, body, open });
}

function waivedCard(requirement: RequirementResult, report: Report, traces: Traces): Markup {
  const example = exampleOf(report, requirement.id);
  return card({
    requirement,
    title: example ? headline(example) : "It could not be tested",
    remark: markup`Reason: ${requirement.reason}<br>${hiddenBy(requirement, report)}`,
    body: example && account(example, traces.failures[requirement.id]),
  });
}

const reasonCard = (tone: Tone, title: string, reason: string, ids: string[] = []): Markup =>
  markup`<div class="card reason ${tone}">${badge(tone, title)} <p>${reason}</p>${ids.length > 0 && markup`<p class="links">${ids.map(requirementLink)}</p>`}</div>`;

/** All that stands between the target and a clean pass, or nothing. */
export function findingsSection(report: Report, traces: Traces): Markup | undefined {
  const { causes, warnings, untested, waived, onTrust, notTried } = outline(report);
  const causeCards = causes.map((cause, index) =>
    causeCard(cause, traces, badge("bad", index === 0 ? "Start here" : `Cause ${index + 1}`), index === 0),
  );
  const untestedCards = [...untested].map(([reason, musts]) =>
    reasonCard(
      "unknown",
      `${counted(musts.length, "must")} untested`,
      reason,
      musts.map(({ id }) => id),
    ),
  );
  const groups: [string, Markup[]][] = [
    ["Problems of the run", report.problems.map((problem) => reasonCard("bad", "problem", problem))],
    ["Untested musts", untestedCards],
    ["Failed shoulds, which do not gate", warnings.map((cause) => causeCard(cause, traces))],
    ["Waived by the baseline", waived.map((it) => waivedCard(it, report, traces))],
    [
      "Passed on trust (on_trust)",
      [...onTrust].map(([reason, ids]) => reasonCard("info", `${ids.length} on trust`, reason, ids)),
    ],
    ["Not tried", notTried.map((line) => markup`<p class="card reason quiet">${line}</p>`)],
  ];
  const others = groups.flatMap(([title, cards]) => (cards.length > 0 ? markup`<h3>${title}</h3>${cards}` : []));
  return causeCards.length + others.length > 0 ? markup`${causeCards}${others}` : undefined;
}
