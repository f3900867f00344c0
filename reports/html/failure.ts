import { cut } from "../../spec/judges/finding.ts";
import { isRequirementId, requirement as specified } from "../../spec/requirements.ts";
import type { Trace } from "../../spec/schemas/evidence.ts";
import type { Counterexample } from "../../spec/schemas/report.ts";
import { origin, remarkOf } from "../failure-text.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { foldedSteps, foldTitle, type NumberedStep } from "../steps.ts";
import { counted } from "../text.ts";
import { comparison } from "./comparison.ts";
import { ledgersOf } from "./ledger.ts";
import { badge, copyable, fold, note, part } from "./parts.ts";
import { raceDiagram } from "./race.ts";

const MAX_BLOCK_CHARACTERS = 16_000;
const MAX_RUNS_SHOWN = 12;

const block = (text: string, kind = "block"): Markup =>
  markup`<pre class="${kind}">${cut(text, MAX_BLOCK_CHARACTERS)}</pre>`;

function stepItem(step: NumberedStep | NumberedStep[]): Markup {
  if (Array.isArray(step))
    return markup`<li class="repeats">${fold(foldTitle(step), markup`<ol>${step.map(stepItem)}</ol>`)}</li>`;
  const { number, text, overlap, wrong } = step;
  return markup`<li value="${number}"${wrong && markup` class="bad"`}>${text}${overlap && markup` <span class="note">${overlap}</span>`}${wrong && markup` ${badge("bad", "wrong")}`}</li>`;
}

function steps(example: Counterexample): Content {
  const list = markup`<ol class="steps">${foldedSteps(example).map(stepItem)}</ol>`;
  return example.steps.length > 0 && part("Steps", [raceDiagram(example), list]);
}

function exchanges({ exchanges: all }: Counterexample): Content {
  const shown = all.map(({ request, response }) => [block(request, "request"), block(response, "response")]);
  const title = all.length === 1 ? "The request and its answer" : `The last ${all.length} requests and their answers`;
  return all.length > 0 && fold(title, markup`<div class="exchanges">${shown}</div>`, all.length === 1);
}

function ledger({ requirement }: Counterexample, trace: Trace | undefined): Content {
  const concerned = isRequirementId(requirement) && ["ledger", "transfer"].includes(specified(requirement).profile);
  const ledgers = concerned && trace ? ledgersOf(trace, MAX_RUNS_SHOWN) : [];
  return (
    ledgers.length > 0 &&
    fold(`The ${ledgers.length === 1 ? "ledger" : counted(ledgers.length, "ledger")} after this case`, ledgers)
  );
}

function replay({ replay: command, replay_from }: Counterexample): Markup {
  const folder = replay_from ? markup`<code class="folder">${replay_from}</code>` : "the folder in which the run began";
  return part("Replay", [copyable("the replay command", command), note(markup`Run it in ${folder}.`)]);
}

/** All that is known of one failure. */
export function account(example: Counterexample, trace: Trace | undefined): Markup {
  const { log, reproduce } = example;
  const remark = remarkOf(example);
  return markup`${remark && markup`<p>${remark}</p>`}${comparison(example)}
${steps(example)}
${log && part("End of the target's log", block(log))}
${replay(example)}
${reproduce && part("By hand", copyable("what shows it by hand", reproduce))}
${exchanges(example)}${ledger(example, trace)}
${note(`Found by the check ${origin(example)}.`)}`;
}
