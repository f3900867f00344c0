import { randomBytes, randomUUID } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { transferPath } from "../../spec/protocol.ts";
import type { ReferenceServer } from "../edges/server.ts";

/** Two processes' servers on one storage, and the URL of the first. */
type Pair = () => Promise<{ server: ReferenceServer; other: ReferenceServer; url: string }>;

function skipAhead(ms: number) {
  const [wall, steady] = [Date.now, performance.now.bind(performance)];
  const clocks = [
    vi.spyOn(Date, "now").mockImplementation(() => wall() + ms),
    vi.spyOn(performance, "now").mockImplementation(() => steady() + ms),
  ];
  const restore = () => {
    for (const clock of clocks) clock.mockRestore();
  };
  onTestFinished(restore);
  return restore;
}

async function newWorld(pair: Pair) {
  const { server, other, url } = await pair();
  const { access, artifacts, controller, verifier, records, ledger } = server.services;
  const workspace = randomUUID();
  const token = await access.grant(workspace, randomUUID());
  async function code(tool, input) {
    const envelope = await controller.call(tool, token, { schema_version: 1, ...input });
    return "error" in envelope ? envelope.error.code : "ok";
  }
  async function retain(bytes = randomBytes(100), keepSeconds?: number) {
    const artifact = await artifacts.retain(workspace, [bytes], "text/plain", keepSeconds);
    const { media_type: _, ...handle } = artifact;
    const pins = (lease_id: string) => ({ lease_id, artifact_sha256: handle.artifact_sha256 });
    return {
      id: handle.artifact_id,
      open: (lease_id = randomUUID(), ttl_seconds = 60) => code("open_read", { ...handle, lease_id, ttl_seconds }),
      read: (lease_id: string) => code("read_range", { ...pins(lease_id), offset: 2, length: 9 }),
      close: (lease_id: string) => code("close_read", pins(lease_id)),
      peek: () => code("peek", { ...handle, offset: 0, length: 1 }),
      transfer: (lease_id: string, headers = {}) =>
        fetch(url + transferPath(lease_id), { headers: { authorization: `Bearer ${token}`, ...headers } }),
      bytes: () =>
        verifier.pass(artifact, []).then(
          () => "held",
          (error) => (error.code === "source_unavailable" ? "gone" : error),
        ),
    };
  }
  // The other process does the collecting.
  return { server, other, workspace, retain, records, ledger, collector: other.core.collector };
}

/** The tests of retention that each kind of storage has to pass. */
export function testRetention(pair: Pair) {
  test("a deletion ends reads and bytes, spares equal contents and other workspaces, and can be repeated", async () => {
    const { retain, collector, workspace, ledger } = await newWorld(pair);
    const bytes = randomBytes(100);
    const [doomed, twin, lease] = [await retain(bytes), await retain(bytes), randomUUID()];
    expect([await doomed.open(lease), await doomed.read(lease), await twin.peek()]).toEqual(["ok", "ok", "ok"]);
    expect(await collector.delete(randomUUID(), twin.id)).toBeUndefined();

    const both = await Promise.all([1, 2].map(() => collector.delete(workspace, doomed.id)));
    expect(both).toEqual(expect.arrayContaining(["ended before", expect.objectContaining({ byte_length: 100 })]));
    expect([await doomed.open(), await doomed.read(lease), await doomed.peek()]).toEqual(Array(3).fill("scope_denied"));
    expect((await doomed.transfer(lease)).status).toBe(403);
    expect([await doomed.close(lease), await doomed.bytes(), await twin.peek()]).toEqual(["ok", "gone", "ok"]);

    const { items } = await ledger.page(workspace, { after: 0, limit: 2, artifact_id: doomed.id });
    expect(items).toMatchObject([
      { tool: "open_read", stage: "completed", lease_id: lease },
      { tool: "read_range", stage: "completed", lease_id: lease, offset: 2, length: 9 },
    ]);
  });

  test("an artifact outlasts its time only under a live lease, and an equal upload has a time of its own", async () => {
    const { retain, collector } = await newWorld(pair);
    const bytes = randomBytes(100);
    const [idle, closing, expiring] = [await retain(bytes, 20), await retain(bytes, 20), await retain(bytes, 20)];
    const [forever, first, second] = [await retain(bytes), randomUUID(), randomUUID()];
    await Promise.all([closing.open(first, 200), expiring.open(second, 40)]);
    const held = async () => {
      await collector.sweep();
      return Promise.all([idle, closing, expiring, forever].map((it) => it.bytes()));
    };
    expect(await held()).toEqual(["held", "held", "held", "held"]);

    const restore = skipAhead(21_000);
    expect(await held()).toEqual(["gone", "held", "held", "held"]);
    expect([await closing.open(), await closing.peek()]).toEqual(["scope_denied", "scope_denied"]);
    expect([await closing.read(first), await closing.close(first)]).toEqual(["ok", "ok"]);
    expect(await held()).toEqual(["gone", "gone", "held", "held"]);
    restore();
    skipAhead(41_000);
    expect(await held()).toEqual(["gone", "gone", "gone", "held"]);
  });

  test("an open that slips in after the collector has looked keeps its artifact", async () => {
    const { retain, collector, workspace } = await newWorld(pair);
    const [artifact, lease] = [await retain(undefined, 20), randomUUID()];
    await artifact.open(lease);
    await collector.expire({ workspace, artifact_id: artifact.id, leased_until_ms: 0 });
    await collector.sweep();
    expect(await artifact.read(lease)).toBe("ok");
  });

  test("bytes that a deletion could not remove go by themselves, in any process", async () => {
    const { retain, collector, workspace, other } = await newWorld(pair);
    const artifact = await retain();
    collector.stop();
    vi.spyOn(other.core.storage.blobs, "remove").mockRejectedValue(new Error("No disk, in a test."));
    await expect(collector.delete(workspace, artifact.id)).rejects.toThrow("No disk");
    expect(await artifact.open()).toBe("scope_denied");
    await expect.poll(artifact.bytes, { timeout: 20_000 }).toBe("gone");
  });

  test("a read whose bytes a deletion takes away is refused as gone, whatever the storage says", async () => {
    const { retain, collector, workspace, server } = await newWorld(pair);
    const [artifact, lease] = [await retain(), randomUUID()];
    await artifact.open(lease);
    vi.spyOn(server.core.storage.blobs, "scan").mockImplementation(async () => {
      await collector.delete(workspace, artifact.id);
      throw new Error("The object broke off, in a test.");
    });
    expect(await artifact.read(lease)).toBe("scope_denied");
  });

  test("a transfer of a range gives its bytes, and a deletion cuts one off", async () => {
    const { retain, collector, workspace } = await newWorld(pair);
    const [bytes, lease] = [randomBytes(24 * 2 ** 20), randomUUID()];
    const artifact = await retain(bytes);
    await artifact.open(lease);
    const part = await (await artifact.transfer(lease, { range: "bytes=1000001-4000000" })).arrayBuffer();
    expect(Buffer.from(part).equals(bytes.subarray(1_000_001, 4_000_001))).toBe(true);
    const answer = await artifact.transfer(lease);
    await collector.delete(workspace, artifact.id);
    await expect(answer.arrayBuffer()).rejects.toThrow();
  });

  test("retains at once in two processes never pass a quota, leave nothing when refused, and get freed room", async () => {
    const { server, other, retain, records, collector, workspace } = await newWorld(pair);
    const first = await retain();
    await records.retention.setQuota(workspace, 450);
    const removals = [server, other].map(({ core }) => vi.spyOn(core.storage.blobs, "remove"));
    const uploads = Array.from({ length: 8 }, (_, index) =>
      (index % 2 ? server : other).services.artifacts.retain(workspace, [randomBytes(100)], "text/plain"),
    );
    const refused = (await Promise.allSettled(uploads)).filter(({ status }) => status === "rejected");
    expect(refused).toMatchObject(Array(5).fill({ reason: { name: "QuotaExceeded" } }));
    expect(removals.flatMap(({ mock }) => mock.calls)).toHaveLength(5);
    await collector.delete(workspace, first.id);
    await retain(randomBytes(150));
    expect(await records.retention.quota(workspace)).toEqual({ max_bytes: 450, used_bytes: 450 });

    const page = await records.retention.list(workspace, 3);
    expect(await records.retention.list(workspace, 3, page.at(-1))).toMatchObject([{ byte_length: 150 }]);
  });
}
