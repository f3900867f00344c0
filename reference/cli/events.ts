import { events } from "../client/ledger.ts";
import { type ConnectionOptions, connect } from "./connection.ts";
import { print, printable } from "./terminal.ts";

interface EventsOptions extends ConnectionOptions {
  after: number;
  run?: string;
  follow?: boolean;
}

export async function printEvents(options: EventsOptions): Promise<void> {
  const { after, run, follow } = options;
  for await (const event of events({ ...(await connect(options)), after, runId: run, follow })) {
    await print(`${printable(JSON.stringify(event))}\n`);
  }
}
