import { once } from "node:events";
import { VERSION } from "../../spec/installation.ts";
import { MODEL_TOOLS } from "../edges/model/schemas.ts";
import { McpServer, serveStdio } from "../edges/sdk.ts";
import { DEFAULT_WORKSPACE, workspaceOf } from "../options.ts";
import { OWNER, type StateOptions, using } from "./server.ts";

/** Whoever can start this can read the state anyway, so the caller is its owner. */
export async function serveMcp(options: StateOptions): Promise<void> {
  await using(options, async (outputs, signal) => {
    const workspace = options.workspace ?? DEFAULT_WORKSPACE;
    // A wrong id must show now, and not at each call.
    workspaceOf(options);
    const ended = Promise.race([once(process.stdin, "end"), once(signal, "abort")]);
    const mounted = await outputs.mount({ identify: () => ({ workspace, principal: OWNER }) });
    // The SDK adds a listener for each answer that waits for the pipe.
    process.stdout.setMaxListeners(0);
    serveStdio(() => mounted.addTools(new McpServer({ name: "rangecheck-ref", version: VERSION }), MODEL_TOOLS));
    await ended;
  });
  // Passes under way would go on to find the storage closed.
  process.exit(0);
}
