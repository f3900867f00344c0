import { isRequirementId, requirement as specified } from "../../spec/requirements.ts";
import type { Trace, Traces } from "../../spec/schemas/evidence.ts";
import type { Counterexample, Report, RequirementResult } from "../../spec/schemas/report.ts";
import { origin } from "../failure-text.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { exampleOf, hiddenBy, outline } from "../outline.ts";
import { counted } from "../text.ts";
import { timeline } from "./ledger.ts";
import { badge, note, sentence, statusBadge, type Tone, toneOf } from "./parts.ts";

const part = (title: string, content: Content): Markup => markup`<h4>${title}</h4>${content}`;

function account(example: Counterexample, trace: Trace | undefined): Markup {
  const { requirement, expected, actual, steps, exchanges, log, reproduce, replay } = example;
  const ofLedger = isRequirementId(requirement) && specified(requirement).profile === "ledger";
  const ledgers = ofLedger ? (trace?.ledgers ?? []).filter(({ rest }) => rest.length > 0) : [];
  const shown = exchanges.map(
    ({ request, response }) => markup`<pre class="request">${request}</pre><pre class="response">${response}</pre>`,
  );
  const earlier =
    shown.length > 1 &&
    markup`<details><summary class="note">${shown.length - 1} earlier</summary>${shown.slice(0, -1)}</details>`;
  return markup`<p class="message">${example.message}</p>
<div class="versus"><div class="good">${part("Expected", markup`<pre>${expected}</pre>`)}</div><div class="bad">${part("Actual", markup`<pre>${actual}</pre>`)}</div></div>
${steps.length > 0 && part("Steps", markup`<ol>${steps.map((step, index) => markup`<li>${step}${index + 1 === example.wrong_step && markup` ${badge("bad", "wrong")}`}</li>`)}</ol>`)}
${shown.length > 0 && part("Exchanges", markup`<div class="exchanges">${earlier}${shown.at(-1)}</div>`)}
${log ? part("End of the target's log", markup`<pre class="block">${log}</pre>`) : ""}
${ledgers.length > 0 && markup`<details><summary>The ledger of this case</summary>${ledgers.map(timeline)}</details>`}
${reproduce ? part("Without rangecheck", markup`<pre class="block">${reproduce}</pre>`) : ""}
${part("Replay", markup`<pre class="block command">${replay}</pre>`)}
${note(`Found by ${origin(example)}.`)}`;
}

function card(requirement: RequirementResult, report: Report, traces: Traces, open: boolean, cause?: string): Markup {
  const { id, level, status, text, reason } = requirement;
  const example = exampleOf(report, id);
  return markup`<details class="card failure ${toneOf(requirement)}" id="failure-${id}"${open && markup` open`}>
<summary>${statusBadge(requirement)} <code class="id">${id}</code> <span class="level">${level}</span>
<span class="sentence">${sentence(text)}</span>${status === "waived" && markup`<span class="message">Waived: ${reason}</span><span class="message">${hiddenBy(requirement, report)}</span>`}${cause && markup`<span class="message">It follows from <code>${cause}</code>.</span>`}${status === "fail" && reason && markup`<span class="message">New: ${reason}</span>`}</summary>
${example && account(example, traces.failures[id])}</details>`;
}

function reasonCard(tone: Tone, title: string, reason: string, ids: string[]): Markup {
  const links = ids.map((id) => markup`<a href="#${id}"><code>${id}</code></a> `);
  return markup`<div class="card failure ${tone}">${badge(tone, title)}
<p class="message">${reason}</p><p class="links">${links}</p></div>`;
}

/** All that stands between the target and a clean pass, or nothing. */
export function failuresSection(report: Report, traces: Traces): Markup | undefined {
  const { failedMusts, failedShoulds, untested, waived, onTrust, notTried } = outline(report);
  const groups: [string, Markup[]][] = [
    ["Problems", report.problems.map((problem) => markup`<p class="card failure bad">${problem}</p>`)],
    ["Failed musts", failedMusts.map((it, index) => card(it.requirement, report, traces, index === 0, it.cause))],
    [
      "Untested musts",
      [...untested].map(([reason, musts]) =>
        reasonCard(
          "unknown",
          `${counted(musts.length, "must")} untested`,
          reason,
          musts.map(({ id }) => id),
        ),
      ),
    ],
    ["Failed shoulds, which do not gate", failedShoulds.map((it) => card(it.requirement, report, traces, false))],
    ["Waived by the baseline", waived.map((it) => card(it, report, traces, false))],
    [
      "Passed on trust (on_trust)",
      [...onTrust].map(([reason, ids]) => reasonCard("info", `${ids.length} on trust`, reason, ids)),
    ],
    ["Not tried", notTried.map((line) => reasonCard("info", "not tried", line, []))],
  ];
  const filled = groups.filter(([, cards]) => cards.length > 0);
  return filled.length > 0 ? markup`${filled.map(([title, cards]) => markup`<h3>${title}</h3>${cards}`)}` : undefined;
}
