import { type Fields, sameJson } from "../../spec/judges/finding.ts";
import { judgeParity } from "../../spec/judges/parity.ts";
import type { Piece } from "../../spec/judges/scenario.ts";
import type { Trace } from "../../spec/schemas/evidence.ts";
import { amount, detailOf, label, pairsOf, shortId } from "../events.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import { groupBy } from "../outline.ts";
import { counted } from "../text.ts";
import { eventComparison, fieldComparison, type Sides } from "./comparison.ts";
import { badge, note, table } from "./parts.ts";

type Ledger = Trace["ledgers"][number];

const MAX_LEDGERS_SHOWN = 3;
const MAX_SCENARIO_RUNS_SHOWN = 60;
const MAX_EVENTS_SHOWN = 8;
const INTERFACES: Sides = ["REST", "WebSocket"];

/** The events of one run, as each interface gave them. They may have any shape. */
interface Run {
  id: unknown;
  rest: Fields[];
  stream: Fields[] | undefined;
  differs: boolean;
  /** REST's events, or the stream's where only that has the run. */
  events: Fields[];
}

function runsOf({ rest, stream }: Ledger): Run[] {
  const byRun = (events: Fields[]): Map<string, Fields[]> => groupBy(events, ({ run_id }) => label(run_id));
  const [paged, streamed] = [byRun(rest), byRun(stream ?? [])];
  return [...new Set([...paged.keys(), ...streamed.keys()])].map((id) => {
    const [own, ownStream] = [paged.get(id) ?? [], stream ? (streamed.get(id) ?? []) : undefined];
    const differs = ownStream !== undefined && !sameJson(own, ownStream);
    return { id, rest: own, stream: ownStream, differs, events: paged.get(id) ?? ownStream ?? [] };
  });
}

/** What a run touched: by its last event where that says so, and else by the piece that its caller got. */
function subject({ id, events }: Run, pieces: Piece[]): Markup {
  const piece = pieces.find(({ run_id }) => run_id === id);
  const delivered = { ...piece, artifact_id: piece?.artifact.artifact_id, lease_id: piece?.result.lease_id };
  const { offset, length, artifact_id, lease_id }: Fields = { ...delivered, ...events.at(-1) };
  const size = pieces.find(({ artifact }) => artifact.artifact_id === artifact_id)?.artifact.byte_length;
  const range =
    offset !== undefined && `offset ${amount(offset)}${length === undefined ? "" : `, length ${amount(length)}`}`;
  const ids = Object.entries({ artifact: artifact_id, lease: lease_id }).flatMap(([name, value]) =>
    value ? `${name} ${shortId(value)}` : [],
  );
  return markup`<span class="subject"><span>${range}</span> <span class="note">${ids.join(", ")}</span></span>${place(offset, length, size)}`;
}

/** Where a range lies in its artifact. */
function place(offset: unknown, length: unknown, size: number | undefined): Markup {
  if (typeof offset !== "number" || typeof length !== "number" || !size) return markup`<span class="place"></span>`;
  const share = (bytes: number): string => `${(100 * Math.max(0, Math.min(1, bytes / size))).toFixed(1)}%`;
  return markup`<span class="place bar" aria-hidden="true"><span style="margin-left:min(${share(offset)},100% - 3px);width:${share(Math.min(length, size - offset))}"></span></span>`;
}

function outcome({ events }: Run): Markup {
  const last = events.at(-1) ?? {};
  const words = [last.stage !== "completed" && label(last.stage), detailOf(last)].filter(Boolean);
  return markup`<span class="note outcome">${words.join(": ") || "completed"}</span>`;
}

/** A run's first events, its last, and the first on which the interfaces differ. */
function eventsOf({ id, rest, stream }: Run): Markup {
  const all = pairsOf({ first: 1, expected: rest, actual: stream ?? rest });
  const shown = all.filter(({ place: at, wrong }) => at <= MAX_EVENTS_SHOWN || at === all.length || wrong);
  const told = (event?: Fields): string =>
    event
      ? [`cursor ${label(event.cursor)}: ${label(event.stage)}`, detailOf(event)].filter(Boolean).join(", ")
      : "nothing";
  const rows = shown.map(({ expected, actual, wrong }): Content[] => [
    told(expected),
    ...(stream ? [wrong ? markup`<mark>${told(actual)}</mark>` : told(actual)] : []),
  ]);
  const { expected, actual } = all.find(({ wrong }) => wrong) ?? {};
  return markup`<div class="run-events"><div class="compared">${table(INTERFACES.slice(0, stream ? 2 : 1), rows)}</div>
${expected && actual && fieldComparison(expected, actual, INTERFACES)}
${note(markup`Run <code>${label(id)}</code>, ${counted(all.length, "event")}`)}</div>`;
}

function parity(ledger: Ledger, all: Run[]): Markup {
  const [difference] = judgeParity([ledger]);
  const counts = markup`<span class="note">${counted(all.length, "run")}, ${counted(ledger.rest.length, "event")}</span>`;
  if (difference?.events) {
    return markup`<p>${badge("bad", "REST and WebSocket differ")} ${difference.message} ${counts}</p>${eventComparison(difference.events, INTERFACES)}`;
  }
  return markup`<p>${ledger.stream ? badge("good", "REST and WebSocket agree") : badge("quiet", "No stream to compare")} ${counts}</p>`;
}

/** One workspace's runs in the ledger's order, with each workflow's children under it. */
function runList(ledger: Ledger, pieces: Piece[], most: number): Markup {
  const all = runsOf(ledger);
  const chosen = new Set([...all.filter(({ differs }) => differs).slice(0, most / 2), ...all].slice(0, most));
  const runs = all.filter((run) => chosen.has(run));
  const parentOf = (run: Run): Run | undefined =>
    runs.find(({ id, events }) => id === run.events[0]?.parent_run_id && !events[0]?.parent_run_id);
  const item = (run: Run): Markup => {
    const children = runs.filter((other) => parentOf(other) === run);
    return markup`<li><details class="run"><summary><span><span><code>${label(run.events[0]?.tool)}</code> ${run.differs && badge("bad", "differs")}</span>
${subject(run, pieces)}${outcome(run)}</span></summary>${eventsOf(run)}</details>
${children.length > 0 && markup`<ol class="children">${children.map(item)}</ol>`}</li>`;
  };
  return markup`<div class="runs">${parity(ledger, all)}<ol>${runs.filter((run) => !parentOf(run)).map(item)}</ol>
${runs.length < all.length && note(`${counted(all.length - runs.length, "more run")} in evidence.json.`)}</div>`;
}

/** Each ledger of a trace that holds an event, with at most so many of its runs. */
export function ledgersOf({ ledgers, deliveries }: Trace, mostRuns: number): Markup[] {
  const pieces = deliveries.filter((delivery) => delivery.kind === "piece");
  return ledgers
    .filter(({ rest, stream }) => rest.length > 0 || stream?.length)
    .slice(0, MAX_LEDGERS_SHOWN)
    .map((ledger) => runList(ledger, pieces, mostRuns));
}

export function ledgerSection(scenario: Trace | undefined): Markup | undefined {
  const ledgers = scenario ? ledgersOf(scenario, MAX_SCENARIO_RUNS_SHOWN) : [];
  if (ledgers.length === 0) return undefined;
  return markup`${note("What the server recorded of the fixed scenario. A bar shows where in the artifact a read lies. Open a run to compare its events.")}
${ledgers.map((ledger) => markup`<div class="card">${ledger}</div>`)}`;
}
