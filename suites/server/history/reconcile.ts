import { type Fields, type Finding, finding } from "../../../spec/judges/finding.ts";
import { callsWithoutEnd, judgeLedger, type LedgerHistory, ruleOfLastEvent } from "../../../spec/judges/ledger.ts";
import { judgePagesInHindsight } from "../../../spec/judges/pages.ts";
import { Caller } from "../case/caller.ts";
import type { CaseScope } from "../case/scope.ts";

/** Tells a last event that is late from one that never comes. Either is a failure, so this decides only its name. */
const LATE_EVENT_WAIT_MS = 150;

const SPECIFIED = new Set([
  "cursor",
  "event_id",
  "run_id",
  "parent_run_id",
  "tool",
  "principal",
  "stage",
  "recorded_at",
]);

function* judgeSecrets({ leaks }: CaseScope, events: Fields[]): Iterable<Finding> {
  // Ids and times are judged by their form, which leaves no room for a secret.
  const json = JSON.stringify(
    events.map((event) => Object.keys(event).map((name) => (SPECIFIED.has(name) ? 0 : event[name]))),
  );
  const bytes = leaks.bytesIn(json);
  if (bytes) yield finding("ledger.no-secrets", "an event holds artifact bytes", "none", bytes);
  if (leaks.hasToken(json)) yield finding("ledger.no-secrets", "an event holds a token", "none", "the caller's token");
}

/** Reads a workspace's whole ledger at the end of a case, and holds it against all that the case saw. */
export async function reconcile(context: CaseScope, workspace: string): Promise<Fields[]> {
  const { steps, recorder } = context;
  const reader = await Caller.readerOf(context, workspace);
  const read = async (): Promise<LedgerHistory> => ({
    workspace,
    principals: context.callers.principalsOf(workspace),
    calls: recorder.calls,
    events: await reader.events(),
  });

  let history = await read();
  const unended = callsWithoutEnd(history);
  if (unended.length > 0) {
    await context.sleep(LATE_EVENT_WAIT_MS);
    history = await read();
    const late = unended.find((call) => !callsWithoutEnd(history).includes(call));
    if (late)
      steps.report([
        finding(ruleOfLastEvent(late), `the last event of ${late.tool} came after its response`, "before it", "later"),
      ]);
  }
  const pages = recorder.pages.filter(({ actor }) => actor?.workspace === workspace);
  steps.report(judgeLedger(history));
  steps.report(judgePagesInHindsight(pages, history.events));
  steps.report(judgeSecrets(context, history.events));
  return history.events;
}
