import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { ReferenceServer } from "../edges/server.ts";
import { openDirectory } from "../storage/directory.ts";
import { served } from "../testing/served.ts";
import { MAX_ARTIFACT_BYTES } from "./artifacts.ts";
import { newRun } from "./ledger.ts";
import { Refusal } from "./refusal.ts";
import { Verifier } from "./verifier.ts";

test("reads that wait together share one pass, and each gets its own slice", async () => {
  const { storage, handle: artifact, bytes } = await served(140_000);
  const offset = fc.oneof(fc.nat(bytes.length), fc.constantFrom(65_535, 65_536, 131_072, bytes.length));
  const ranges = fc.array(fc.tuple(offset, fc.integer({ min: 1, max: 8192 })), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(ranges, async (all) => {
      const verifier = new Verifier(storage.blobs);
      const pass = vi.spyOn(verifier, "pass");
      const slices = await Promise.all(all.map(([at, length]) => verifier.read(artifact, at, length)));
      expect(all.filter(([at, length], i) => !slices[i].bytes.equals(bytes.subarray(at, at + length)))).toEqual([]);
      expect(pass).toHaveBeenCalledTimes(1);
    }),
  );
});

test.for([
  ["a changed byte", ({ path, bytes }) => writeFileSync(path, bytes.with(-1, ~bytes.at(-1))), "integrity_failed"],
  ["an added byte", ({ path }) => writeFileSync(path, "x", { flag: "a" }), "integrity_failed"],
  ["a missing file", ({ path }) => rmSync(path), "source_unavailable"],
  [
    "a link to equal bytes",
    ({ path, bytes }) => {
      writeFileSync(`${path}.copy`, bytes);
      rmSync(path);
      symlinkSync(`${path}.copy`, path);
    },
    "source_unavailable",
  ],
])("%s fails a read that succeeded before", async ([, damage, code]) => {
  const world = await served();
  expect(await world.peek()).toHaveProperty("data");
  damage(world);
  expect(await world.peek()).toMatchObject({ error: { code } });
});

test.for([
  ["withdraw", "scope_denied"],
  ["changePolicy", "state_mismatch"],
])("%s during a pass fails the read", async ([change, code]) => {
  const world = await served(10, () => world.server.services.records[change](world.workspace, world.principal));
  expect(await world.peek()).toMatchObject({ error: { code } });
});

test("an open may be repeated, but does not revive a closed lease", async () => {
  const { call, handle } = await served();
  const pins = { lease_id: randomUUID(), artifact_sha256: handle.artifact_sha256 };
  const open = (ttl_seconds = 300) => call("open_read", { ...pins, ...handle, ttl_seconds });
  expect((await open()).data).toEqual((await open()).data);
  expect(await open(299)).toMatchObject({ error: { code: "state_mismatch" } });
  expect(await call("close_read", pins)).toMatchObject({ data: { state: "closed" } });
  expect(await open()).toMatchObject({ error: { code: "scope_denied" } });
});

test("a starting server ends the runs of a dead process, and not those of a living one", async () => {
  const { server, directory, token, recorded } = await served();
  const dead = new ReferenceServer(openDirectory(directory));
  await dead.start();
  const [, cutOff] = await Promise.all(
    [server, dead].map(async ({ services: { access, ledger } }) => {
      const run = newRun(await access.authenticate(token), "read_range");
      await ledger.record(run);
      return run;
    }),
  );
  dead.stop();
  const next = new ReferenceServer(openDirectory(directory));
  await next.start();
  next.stop();
  expect(recorded().slice(2)).toMatchObject([{ run_id: cutOff.run_id, error: { code: "interrupted" } }]);
});

test("a refusal in a shared commit does not undo the other writes", async () => {
  const { server, database, workspace, token } = await served();
  const { access, records } = server.services;
  const refused = database.commit(() => {
    throw new Refusal("scope_denied", "no");
  });
  await Promise.all([expect(refused).rejects.toThrow("no"), records.changePolicy(workspace)]);
  expect(await records.lookUp({ caller: await access.authenticate(token) })).toMatchObject({ revision: 1 });
});

test("a stream past the size limit is refused, and leaves no file", async () => {
  const { server, workspace, path, handle } = await served();
  const chunks = [new Uint8Array(1), new Uint8Array(MAX_ARTIFACT_BYTES)];
  await expect(server.services.artifacts.retain(workspace, chunks, "text/plain")).rejects.toThrow("at most 1 GiB");
  expect(readdirSync(dirname(path))).toEqual([handle.artifact_id]);
});

test("uploads leave no descriptor open", async () => {
  const { server, workspace } = await served();
  const before = readdirSync("/dev/fd").length;
  for (let count = 0; count < 20; count++) await server.services.artifacts.retain(workspace, [], "text/plain");
  expect(readdirSync("/dev/fd").length).toBeLessThan(before + 20);
});
