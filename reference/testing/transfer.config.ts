import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MAX_TTL_SECONDS } from "../../spec/limits.ts";
import { TOOL_PATHS, transferPath } from "../../spec/protocol.ts";
import { Outputs } from "../index.ts";

/** Attaches the transfer endpoint to `rangecheck http`: each file is retained, and read under a lease of its own. */
async function driver() {
  const directory = mkdtempSync(join(tmpdir(), "rangecheck-test-"));
  const outputs = new Outputs(directory);
  const url = await outputs.serve();
  const headers = { authorization: `Bearer ${await outputs.grant(randomUUID())}` };
  return {
    async put(_name: string, bytes: Uint8Array) {
      const { media_type: _, ...handle } = await outputs.retain(bytes);
      const lease_id = randomUUID();
      const body = JSON.stringify({ schema_version: 1, lease_id, ttl_seconds: MAX_TTL_SECONDS, ...handle });
      await fetch(url + TOOL_PATHS.open_read, { method: "POST", headers, body });
      return { url: url + transferPath(lease_id), headers };
    },
    close: () => outputs.close().then(() => rmSync(directory, { recursive: true })),
  };
}

export default { http: { driver } };
