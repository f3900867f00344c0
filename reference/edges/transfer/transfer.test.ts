import { hash, randomUUID } from "node:crypto";
import { closeSync, openSync, rmSync, writeSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { RUN_ID_HEADER, TOOL_PATHS, transferPath } from "../../../spec/protocol.ts";
import { MAX_TRANSFERS } from "../../core/transfer/pool.ts";
import { Outputs } from "../../index.ts";
import { openDirectory } from "../../storage/directory.ts";
import { scratch, served } from "../../testing/served.ts";
import { STALL_MS } from "./receiver.ts";

const MIB = 2 ** 20;
/** More than the sockets hold, so a reader that waits stalls the server. */
const LARGE = 24 * MIB;

const bytesOf = async (answer: Response) => Buffer.from(await answer.arrayBuffer());
const lastOf = (world, answer: Response) =>
  world.recorded().findLast(({ run_id }) => run_id === answer.headers.get(RUN_ID_HEADER));

function flip(path: string, bytes: Buffer, at: number) {
  const descriptor = openSync(path, "r+");
  writeSync(descriptor, Buffer.of(bytes[at] ^ 1), 0, 1, at);
  closeSync(descriptor);
}

/** What arrives of a body that must be cut off. */
async function beforeCut(answer: Response) {
  const chunks: Uint8Array[] = [];
  const read = async () => {
    for await (const chunk of answer.body) chunks.push(chunk);
  };
  await expect(read()).rejects.toThrow();
  return Buffer.concat(chunks);
}

test.for([0, 1, MIB, 2 * MIB + 7])("a transfer of %i bytes is whole, described, inert and one run", async (size) => {
  const world = await served(size);
  const { data, pins, transfer } = await world.open();
  const answer = await transfer();
  expect([data.transfer, answer.status]).toEqual([true, 200]);
  expect((await bytesOf(answer)).equals(world.bytes)).toBe(true);
  expect(Object.fromEntries(answer.headers)).toMatchObject({
    etag: `"${pins.artifact_sha256}"`,
    "repr-digest": `sha-256=:${hash("sha256", world.bytes, "base64")}:`,
    "content-disposition": "attachment",
  });
  const subject = { artifact_id: world.handle.artifact_id, lease_id: pins.lease_id };
  expect(world.recorded().filter(({ tool }) => tool === "transfer")).toMatchObject([
    { stage: "started", run_id: answer.headers.get(RUN_ID_HEADER), ...subject },
    { stage: "updated", progress: { completed: size, total: size } },
    { stage: "completed", ...subject, offset: 0, length: size },
  ]);
});

test("ranges and preconditions are those of RFC 9110", async () => {
  const world = await served(100);
  const { pins, transfer } = await world.open();
  const etag = `"${pins.artifact_sha256}"`;
  const cases: [object, number, number?, number?][] = [
    [{ range: "bytes=10-19" }, 206, 10, 20],
    [{ range: "Bytes=90-" }, 206, 90, 100],
    [{ range: "bytes=-5" }, 206, 95, 100],
    [{ range: "bytes=-500" }, 206, 0, 100],
    [{ range: `bytes=99-${"9".repeat(400)},` }, 206, 99, 100],
    [{ range: "bytes=100-" }, 416],
    [{ range: "bytes=-0" }, 416],
    ...["bytes=5-4", "bytes=0-1,3-4", "lines=0-1", "bytes=-"].map((range) => [{ range }, 200, 0, 100]),
    [{ range: "bytes=1-1", "if-range": etag }, 206, 1, 2],
    [{ range: "bytes=1-1", "if-range": `W/${etag}` }, 200, 0, 100],
    [{ "if-match": `"a,b", ${etag}` }, 200, 0, 100],
    [{ "if-match": `W/${etag}`, range: "bytes=100-" }, 412],
    [{ "if-none-match": `W/${etag}` }, 304],
  ];
  for (const [headers, status, start = 0, end = 0] of cases) {
    const answer = await transfer(headers);
    expect([headers, answer.status, await bytesOf(answer)]).toEqual([
      headers,
      status,
      world.bytes.subarray(start, end),
    ]);
    const described = { 206: `bytes ${start}-${end - 1}/100`, 416: "bytes */100" }[status] ?? null;
    expect(answer.headers.get("content-range")).toBe(described);
    expect(lastOf(world, answer)).toMatchObject({ stage: "completed", offset: start, length: end - start });
  }
  expect((await transfer({}, "HEAD")).headers.get("content-length")).toBe("100");
});

test("a refusal is the usual envelope, for damage outside the range too, and comes before a 412", async () => {
  const world = await served();
  const { pins, transfer } = await world.open();
  const refusal = async (headers) => {
    const answer = await transfer(headers);
    return [answer.status, (await answer.json()).error.code];
  };
  expect(await refusal({ authorization: "Bearer other" })).toEqual([401, "unauthenticated"]);
  flip(world.path, world.bytes, 20_000);
  expect(await refusal({ range: "bytes=0-0" })).toEqual([409, "integrity_failed"]);
  rmSync(world.path);
  expect(await refusal({})).toEqual([410, "source_unavailable"]);
  await world.call("close_read", pins);
  expect(await refusal({ "if-match": '"other"' })).toEqual([403, "scope_denied"]);
});

test("a revocation during the pass is refused before any byte", async () => {
  const world = await served(100, () => world.storage.records.changePolicy(world.workspace));
  expect((await (await (await world.open()).transfer()).json()).error.code).toBe("state_mismatch");
});

test.for(["integrity_failed", "scope_denied"])("a body is cut off on %s, with no wrong byte", async (code) => {
  const world = await served(LARGE);
  const { pins, transfer } = await world.open();
  const answer = await transfer();
  if (code === "scope_denied") await world.call("close_read", pins);
  else flip(world.path, world.bytes, LARGE - 1);
  const received = await beforeCut(answer);
  expect(received.equals(world.bytes.subarray(0, received.length))).toBe(true);
  expect(lastOf(world, answer)).toMatchObject({ stage: "failed", error: { code } });
  const { progress } = world.recorded().at(-2);
  expect(progress.completed).toBeGreaterThanOrEqual(received.length);
  expect(progress.completed).toBeLessThan(LARGE);
});

test("a reader that leaves, or stalls for too long, ends its run as interrupted", async () => {
  const world = await served(LARGE);
  const { transfer } = await world.open();
  const left = await transfer();
  await left.body.cancel();
  await expect.poll(() => lastOf(world, left).error).toEqual({ code: "interrupted" });

  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  const stalled = await transfer();
  timers.mock.calls.findLast(([, ms]) => ms === STALL_MS)[0]();
  await beforeCut(stalled);
  await expect.poll(() => lastOf(world, stalled).error).toEqual({ code: "interrupted" });
});

test("a transfer outlasts a recreation, and a shutdown ends its run", async () => {
  const world = await served(LARGE);
  const { transfer } = await world.open();
  const [first, second] = [await transfer(), await transfer()];
  world.server.core.recreate();
  expect((await bytesOf(first)).equals(world.bytes)).toBe(true);
  await world.server.stop();
  await beforeCut(second);
  const { records } = openDirectory(world.directory);
  onTestFinished(() => records.close());
  expect((await records.events(world.workspace, { after: 0, limit: 99 })).at(-1)).toMatchObject({
    run_id: second.headers.get(RUN_ID_HEADER),
    error: { code: "interrupted" },
  });
});

test("past the limit a transfer is unavailable, and calls go on", async () => {
  const hold = { count: 0, release: () => {} };
  const held = new Promise<void>((release) => Object.assign(hold, { release }));
  const world = await served(10, () => (++hold.count <= MAX_TRANSFERS ? held : undefined));
  const { transfer } = await world.open();
  const answers = Array.from({ length: MAX_TRANSFERS }, () => transfer());
  await expect.poll(() => hold.count, { timeout: 10_000 }).toBe(MAX_TRANSFERS);
  expect((await transfer()).status).toBe(503);
  expect(await world.peek()).toHaveProperty("data");
  hold.release();
  for (const answer of answers) expect(await bytesOf(await answer)).toEqual(world.bytes);
});

test("a mounted fetch streams a transfer, and asks the host again on its way", async () => {
  const outputs = new Outputs(scratch());
  onTestFinished(() => outputs.close());
  let identity = { workspace: "team", principal: "ada" };
  const mounted = await outputs.mount({ prefix: "/o", identify: () => identity });
  const bytes = Buffer.alloc(5 * MIB + 1, "not a power of two.");
  const { media_type: _, ...handle } = await outputs.retain(bytes, { workspace: "team" });
  const lease_id = randomUUID();
  const body = JSON.stringify({ schema_version: 1, lease_id, ttl_seconds: 60, ...handle });
  await mounted.fetch(new Request(`http://localhost/o${TOOL_PATHS.open_read}`, { method: "POST", body }));
  const transfer = (headers = {}) =>
    mounted.fetch(new Request(`http://localhost/o${transferPath(lease_id)}`, { headers }));

  expect((await bytesOf(await transfer())).equals(bytes)).toBe(true);
  expect((await transfer({ "if-none-match": "*" })).status).toBe(304);
  await (await transfer()).body.cancel();
  const answer = await transfer();
  identity = undefined;
  expect((await beforeCut(answer)).length).toBeLessThanOrEqual(2 * MIB);
});
