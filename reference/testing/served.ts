import { randomBytes, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { TOOL_PATHS, type Tool, transferPath } from "../../spec/protocol.ts";
import type { AfterPass } from "../core/verifier.ts";
import { ReferenceServer } from "../edges/server.ts";
import { openDirectory } from "../storage/directory.ts";

export function scratch() {
  const directory = mkdtempSync(join(tmpdir(), "rangecheck-test-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export async function collect<Item>(items: AsyncIterable<Item>) {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** A server in this process, with one granted principal and one random artifact. */
export async function served(size = 30_000, afterPass?: AfterPass) {
  const directory = scratch();
  const storage = openDirectory(directory);
  const server = new ReferenceServer(storage);
  server.core.afterPass = afterPass;
  const url = await server.start();
  onTestFinished(() => server.stop());
  const { access, artifacts } = server.services;
  const [workspace, principal] = [randomUUID(), randomUUID()];
  const token = await access.grant(workspace, principal);
  const bytes = randomBytes(size);
  const { media_type: _, ...handle } = await artifacts.retain(workspace, [bytes], "application/octet-stream");

  const post = (path: string, body: string) =>
    fetch(url + path, { method: "POST", headers: { authorization: `Bearer ${token}` }, body });
  const call = async (tool: Tool, input: object) =>
    (await post(TOOL_PATHS[tool], JSON.stringify({ schema_version: 1, ...input }))).json();
  const peek = (offset = 0, length = 100) => call("peek", { ...handle, offset, length });
  async function open(ttl_seconds = 60) {
    const lease_id = randomUUID();
    const { data } = await call("open_read", { ...handle, lease_id, ttl_seconds });
    const pins = { lease_id, artifact_sha256: handle.artifact_sha256 };
    const transfer = (headers = {}, method = "GET") =>
      fetch(url + transferPath(lease_id), { method, headers: { authorization: `Bearer ${token}`, ...headers } });
    return { data, pins, transfer };
  }
  const { database, tables } = storage.records;
  const recorded = () => tables.events(workspace, { after: 0, limit: 100_000 });
  const path = storage.blobs.path(handle.artifact_id);
  return {
    directory,
    storage,
    database,
    server,
    url,
    workspace,
    principal,
    token,
    bytes,
    handle,
    path,
    post,
    call,
    peek,
    open,
    recorded,
  };
}
