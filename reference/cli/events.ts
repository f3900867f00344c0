import { fieldsOf } from "../../spec/judges/finding.ts";
import { events } from "../client/ledger.ts";
import { nodeTransport } from "../client/node/transport.ts";
import { type ConnectionOptions, connect } from "./connection.ts";
import { readHandleOrId } from "./input.ts";
import { print, printable } from "./terminal.ts";

interface EventsOptions extends ConnectionOptions {
  after: number;
  run?: string;
  artifact?: string;
  follow?: boolean;
}

export async function printEvents(options: EventsOptions): Promise<void> {
  const { after, run, artifact, follow } = options;
  const artifactId = artifact === undefined ? undefined : (await readHandleOrId(artifact)).artifact_id;
  const connection = await connect(options);
  // The reference picks them from an index. Another server ignores the parameter, so they are picked here too.
  if (artifactId) connection.transport = (url, request) => nodeTransport(`${url}&artifact_id=${artifactId}`, request);
  for await (const event of events({ ...connection, after, runId: run, follow })) {
    if (!artifactId || fieldsOf(event).artifact_id === artifactId) await print(`${printable(JSON.stringify(event))}\n`);
  }
}
