import { randomBytes, randomUUID } from "node:crypto";
import { onTestFinished } from "vitest";
import { newRun } from "../core/ledger.ts";
import { ReferenceServer } from "../edges/server.ts";
import { openExternal } from "../storage/external.ts";

export const newTestId = () => randomBytes(8).toString("hex");

/** One more server in this process, on the PostgreSQL and the S3 that the environment names. */
export async function replica(testId: string, options = {}) {
  const storage = await openExternal(options, testId);
  const server = new ReferenceServer(storage);
  const url = await server.start();
  onTestFinished(() => server.stop());
  return { ...storage, server, url, ...server.services };
}

/** A server with one granted principal and one artifact. */
export async function servedExternally(size = 100_000, options = {}) {
  const testId = newTestId();
  const world = await replica(testId, options);
  const workspace = randomUUID();
  const token = await world.access.grant(workspace, randomUUID());
  const bytes = randomBytes(size);
  const { media_type: _, ...handle } = await world.artifacts.retain(workspace, [bytes], "application/octet-stream");
  const peek = (on = world) =>
    on.controller.call("peek", token, { schema_version: 1, ...handle, offset: size - 9, length: 9 });
  const recorded = () => world.records.events(workspace, { after: 0, limit: 100_000 });
  async function beginRun(on = world) {
    const run = newRun(await on.access.authenticate(token), "read_range");
    await on.ledger.record(run);
    return run;
  }
  return { ...world, testId, workspace, token, bytes, handle, peek, recorded, beginRun };
}
