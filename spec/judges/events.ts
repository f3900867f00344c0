import { LedgerEvent } from "../schemas/ledger.ts";
import { type Fields, type Finding, fieldsOf, finding, show } from "./finding.ts";
import { cursorOf, endOf, isLast } from "./history.ts";
import { judgeShape } from "./wire.ts";

const MAY_BE_LONE = ["scope_denied", "unauthenticated", "invalid_input"];

export function* judgeEventFields(event: Fields): Iterable<Finding> {
  for (const found of judgeShape("ledger.event-fields", "an event", LedgerEvent, event)) {
    yield found.message.startsWith("metrics") ? { ...found, requirement: "ledger.metrics" } : found;
  }
  const elapsed = fieldsOf(fieldsOf(event.metrics).elapsed_wall_ms);
  if (elapsed.provenance === "unavailable" && endOf([event]) !== "interrupted") {
    yield finding("ledger.metrics", "elapsed_wall_ms is not measured", "a measured number", show(elapsed));
  }
}

export function* judgeSequence(events: Fields[]): Iterable<Finding> {
  const ids = new Set<unknown>();
  for (const [index, event] of events.entries()) {
    const previous = cursorOf(events[index - 1]);
    if (index > 0 && cursorOf(event) <= previous) {
      yield finding("ledger.cursors", "a cursor does not rise", `above ${previous}`, show(event.cursor));
    } else if (ids.has(event.event_id)) {
      yield finding("ledger.event-fields", "two events have one event_id", "a new id", show(event.event_id));
    }
    ids.add(event.event_id);
  }
}

/** `mayBeUnfinished` is for a run whose caller got no answer. */
export function* judgeLifeCycle(run: Fields[], mayBeUnfinished: boolean): Iterable<Finding> {
  const stages = run.map(({ stage }) => stage).join(" ");
  if (/^started( updated)* (completed|failed)$/.test(stages)) return;
  if (mayBeUnfinished && /^started( updated)*$/.test(stages)) return;
  if (stages === "failed" && MAY_BE_LONE.includes(String(endOf(run)))) return;
  const what = `a run of ${run[0]?.tool} has the wrong stages`;
  yield finding("ledger.life-cycle", what, "started, any updated, then completed or failed", show(stages));
}

export const progressOf = (run: Fields[]): { completed: number; total: number }[] =>
  run
    .filter(({ stage }) => stage === "updated")
    .map(({ progress }) => ({
      completed: Number(fieldsOf(progress).completed),
      total: Number(fieldsOf(progress).total),
    }));

/** `byteLength` is that of the artifact, for a read that got as far as its pass. A transfer of a part need not reach its total. */
export function* judgeProgress(run: Fields[], byteLength?: number, mustReachTotal = true): Iterable<Finding> {
  const steps = progressOf(run);
  const wrong = (how: string, expected: string): Finding =>
    finding("ledger.progress", `the progress of ${run[0]?.tool} ${how}`, expected, show(steps.slice(-6)));
  if (steps.some((step, index) => step.completed < (steps[index - 1]?.completed ?? 0)))
    yield wrong("falls", "never less than before");
  if (steps.some(({ completed, total }) => completed > total))
    yield wrong("passes its total", "completed at most total");
  if (byteLength !== undefined && steps.some(({ total }) => total !== byteLength)) {
    yield wrong("has the wrong total", `total ${byteLength}`);
  }
  const last = steps.at(-1);
  if (mustReachTotal && endOf(run) === "ok" && (!last || last.completed < last.total)) {
    yield wrong("does not reach its total", "a last updated with completed equal to total");
  }
}

export const elapsedOf = (run: Fields[]): number =>
  Number(fieldsOf(fieldsOf(run.findLast(isLast)?.metrics).elapsed_wall_ms).value ?? Number.NaN);

/** Judges a finished peek by its children, which are in the order of their first events. */
export function* judgeWorkflow(parent: Fields[], children: Fields[][]): Iterable<Finding> {
  const outcome = endOf(parent);
  const tools = children.map((child) => child[0]?.tool).join(" ");
  const actual = show(children.map((child) => `${child[0]?.tool}: ${endOf(child)}`));
  const failed = children.find((child) => endOf(child) !== "ok");
  const opened = children[0] !== undefined && endOf(children[0]) === "ok";

  if (failed?.some(isLast) && endOf(failed) !== outcome) {
    yield finding(
      "peek.failure",
      "the peek does not end as its first failed child",
      show(endOf(failed)),
      show(outcome),
    );
  }
  // An overloaded server may be unable to record a child at all.
  if (opened && !tools.includes("close_read") && outcome !== "unavailable") {
    yield finding("peek.closes", "the peek opened a lease and did not try to close it", "a close_read child", actual);
  }
  const lawful = outcome === "ok" ? /^open_read read_range close_read$/ : /^(open_read( read_range)?( close_read)?)?$/;
  if (!lawful.test(tools) || children.flat().some(({ principal }) => principal !== parent[0]?.principal)) {
    yield finding(
      "peek.children",
      "the peek has the wrong children",
      "open_read, read_range, close_read, of its principal",
      actual,
    );
  }
  const [first, last] = [cursorOf(parent[0]), cursorOf(parent.findLast(isLast))];
  const stray = children.flat().find((event) => cursorOf(event) < first || cursorOf(event) > last);
  if (stray) {
    yield finding(
      "ledger.workflow-order",
      "a child's event is outside its workflow",
      `a cursor between ${first} and ${last}`,
      show(stray),
    );
  }
}
