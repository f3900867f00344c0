import { Access } from "./access.ts";
import { Artifacts } from "./artifacts.ts";
import type { Capacity } from "./capacity.ts";
import { Controller } from "./controller.ts";
import type { Database } from "./database.ts";
import type { Incoming } from "./incoming.ts";
import { Leases } from "./leases.ts";
import { Ledger } from "./ledger.ts";
import { Tools } from "./tools.ts";
import { type AfterPass, Verifier } from "./verifier.ts";

export interface Services {
  access: Access;
  artifacts: Artifacts;
  ledger: Ledger;
  controller: Controller;
}

/** What lasts as long as the process. */
export interface Resources {
  database: Database;
  processId: string;
  incoming: Incoming;
  capacity: Capacity;
}

/** The core, wired together. It keeps nothing but calls under way outside the database, so it can be made anew. */
export function createServices(
  { database, processId, incoming, capacity }: Resources,
  afterPass?: AfterPass,
): Services {
  const access = new Access(database);
  const artifacts = new Artifacts(database, incoming);
  const ledger = new Ledger(database, processId);
  const tools = new Tools(new Leases(database, access, artifacts), new Verifier(artifacts, afterPass));
  return { access, artifacts, ledger, controller: new Controller(access, tools, ledger, capacity) };
}
