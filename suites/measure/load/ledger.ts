import { type Fields, fieldsOf, show } from "../../../spec/judges/finding.ts";
import { cursorOf } from "../../../spec/judges/history.ts";
import { MAX_PAGE_LIMIT } from "../../../spec/limits.ts";
import type { Driver, StreamSocket } from "../../targets/driver.ts";
import { parseJson } from "../../targets/http.ts";
import { answerTo, TargetFault } from "../bench/sample.ts";

export interface Position {
  token: string;
  after: number;
  runId?: string;
}

export async function pageAt(driver: Driver, { token, after, runId }: Position): Promise<Fields[]> {
  const query = { after: String(after), limit: String(MAX_PAGE_LIMIT) };
  const reply = await answerTo("A page", driver.page?.(token, query, runId));
  const { items } = fieldsOf(fieldsOf(reply?.body).data);
  if (!Array.isArray(items)) throw new TargetFault(`A lawful page was answered with ${show(reply?.body)}`);
  return items;
}

export async function* eventsFrom(driver: Driver, { token, after }: Position): AsyncIterable<Fields> {
  for (let cursor = after; ; ) {
    const events = await pageAt(driver, { token, after: cursor });
    yield* events;
    if (cursorOf(events.at(-1)) <= cursor) return;
    cursor = cursorOf(events.at(-1));
  }
}

/** Subscribes, and passes on each event. `closed` resolves with the close code. */
export async function subscribe(
  driver: Driver,
  { token, after, runId }: Position,
  onEvent: (event: Fields) => void,
): Promise<{ socket: StreamSocket; closed: Promise<number> }> {
  let onClose = (_code: number): void => {};
  const closed = new Promise<number>((resolve) => {
    onClose = resolve;
  });
  const frame = (text: string): void => {
    const { type, event } = fieldsOf(parseJson(text));
    if (type === "event") onEvent(fieldsOf(event));
  };
  const socket = await answerTo("A subscription", driver.stream?.({ frame, closed: onClose }, runId));
  if (!socket) throw new TargetFault("The target has no streams.");
  socket.send(JSON.stringify({ type: "authenticate", token, after }));
  return { socket, closed };
}
