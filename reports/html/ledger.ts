import { cut, type Fields, fieldsOf, sameJson, show } from "../../spec/judges/finding.ts";
import { judgeParity } from "../../spec/judges/parity.ts";
import type { Trace } from "../../spec/schemas/evidence.ts";
import { type Markup, markup } from "../markup.ts";
import { groupBy } from "../outline.ts";
import { counted, duration } from "../text.ts";
import { badge, note, table } from "./parts.ts";

type Ledger = Trace["ledgers"][number];

const MAX_RUNS_SHOWN = 60;
const MAX_EVENTS_SHOWN = 8;

/** The events of one run, as each interface gave them. They may have any shape. */
interface Run {
  id: string;
  rest: Fields[];
  stream: Fields[] | undefined;
  /** REST's events, or the stream's where only that has the run. */
  events: Fields[];
}

const label = (value: unknown): string => (typeof value === "string" ? cut(value, 40) : show(value));

function runsOf({ rest, stream }: Ledger): Run[] {
  const byRun = (events: Fields[]): Map<string, Fields[]> => groupBy(events, ({ run_id }) => label(run_id));
  const [paged, streamed] = [byRun(rest), byRun(stream ?? [])];
  return [...new Set([...paged.keys(), ...streamed.keys()])].map((id) => ({
    id,
    rest: paged.get(id) ?? [],
    stream: stream ? (streamed.get(id) ?? []) : undefined,
    events: paged.get(id) ?? streamed.get(id) ?? [],
  }));
}

function outcomeOf({ events }: Run): string {
  const last = events.at(-1) ?? {};
  const elapsed = fieldsOf(fieldsOf(last.metrics).elapsed_wall_ms).value;
  if (last.stage === "failed") return `failed: ${label(fieldsOf(last.error).code)}`;
  return last.stage === "completed" && typeof elapsed === "number" ? duration(elapsed) : label(last.stage);
}

function sideBySide({ rest, stream }: Run): Markup {
  const all = Array.from({ length: Math.max(rest.length, stream?.length ?? 0) }, (_, index) => {
    const [paged, streamed] = [rest[index], stream?.[index]];
    return { paged, streamed, differs: stream !== undefined && !sameJson(paged, streamed) };
  });
  const firstDiffering = all.findIndex(({ differs }) => differs);
  const pairs = all.filter(
    (_, index) => index < MAX_EVENTS_SHOWN || index === firstDiffering || index === all.length - 1,
  );
  const rows = pairs.map(({ paged, streamed, differs }) =>
    [paged, streamed].map((event) => markup`<pre class="${differs && "bad"}">${show(event)}</pre>`),
  );
  return markup`${table(["REST", "WebSocket"], rows)}${pairs.length < all.length && note(`${all.length - pairs.length} more in evidence.json.`)}`;
}

/** Where a run's events lie among all of the ledger's, by the order in which one interface gave them. */
function lane(events: Fields[], places: Map<Fields, number>, steps: number): Markup {
  const share = (count: number): string => `${((100 * count) / steps).toFixed(2)}%`;
  const spots = events.map((event) => places.get(event) ?? 0);
  const [first, last] = [spots[0], spots.at(-1)];
  if (first === undefined || last === undefined) return markup`<span class="lane"></span>`;
  const tone = events.at(-1)?.stage === "completed" ? "good" : "warn";
  return markup`<span class="lane" title="${counted(events.length, "event")}"><span class="${tone}" style="left:${share(first)};width:${share(last - first + 1)}"></span></span>`;
}

/** One workspace's runs in the ledger's order, with each workflow's children under it. */
export function timeline(ledger: Ledger): Markup {
  const { rest, stream } = ledger;
  const steps = Math.max(rest.length, stream?.length ?? 0);
  const places = new Map(
    [rest, stream ?? []].flatMap((events) => events.map((event, index) => [event, index] as const)),
  );
  const all = runsOf(ledger);
  const runs = all.slice(0, MAX_RUNS_SHOWN);
  const parentOf = (run: Run): Run | undefined =>
    runs.find(({ id, events }) => id === run.events[0]?.parent_run_id && !events[0]?.parent_run_id);

  const item = (run: Run): Markup => {
    const children = runs.filter((other) => parentOf(other) === run);
    const same = run.stream && sameJson(run.rest, run.stream);
    return markup`<li><details><summary><span class="run"><code>${label(run.events[0]?.tool)}</code> <span class="note">${outcomeOf(run)}</span></span>
${lane(run.rest, places, steps)}${lane(run.stream ?? [], places, steps)}
<span>${same !== undefined && badge(same ? "good" : "bad", same ? "same" : "differs")}</span></summary>${sideBySide(run)}</details>
${children.length > 0 && markup`<ol class="children">${children.map(item)}</ol>`}</li>`;
  };

  const [difference] = judgeParity([ledger]);
  const parity = difference
    ? markup`${badge("bad", "REST and WebSocket differ")} ${difference.message}`
    : badge(stream ? "good" : "quiet", stream ? "REST and WebSocket agree" : "No stream to compare");
  return markup`<div class="timeline"><p>${parity} <span class="note">${counted(all.length, "run")}, ${counted(rest.length, "event")}</span></p>
<div class="heading" aria-hidden="true"><span>Run</span><span>REST</span><span>WebSocket</span><span></span></div>
<ol>${runs.filter((run) => !parentOf(run)).map(item)}</ol>
${runs.length < all.length && note(`${counted(all.length - runs.length, "more run")} in evidence.json.`)}</div>`;
}

export function ledgerSection(scenario: Trace | undefined): Markup | undefined {
  if (!scenario?.ledgers.length) return undefined;
  return markup`${note("The fixed scenario's runs. A bar spans a run's events, in the order that the interface gave them. Open a run to compare its events.")}
${scenario.ledgers.map((ledger) => markup`<div class="card">${timeline(ledger)}</div>`)}`;
}
