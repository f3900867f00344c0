import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Database } from "../storage/sqlite/database.ts";
import { scratch, served } from "../testing/served.ts";

/** Makes the ledger refuse some events, and returns the way to mend it. */
function breakLedger({ storage }, isRefused) {
  const { tables } = storage.records;
  const insert = tables.insertEvent.bind(tables);
  const spy = vi.spyOn(tables, "insertEvent").mockImplementation((workspace, event) => {
    if (isRefused(event)) throw "The disk is full, in a test.";
    insert(workspace, event);
  });
  return () => spy.mockRestore();
}

test("a run whose last write fails is answered with its id, and is ended once the ledger works", async () => {
  const world = await served();
  const mend = breakLedger(world, ({ stage }) => stage !== "started");
  const { run_id, error } = await world.peek();
  expect([run_id, error.code]).toEqual([world.recorded()[0].run_id, "unavailable"]);
  mend();
  const ended = () => world.recorded().filter(({ stage }) => stage !== "started");
  await expect
    .poll(() => ended().map(({ tool }) => tool), { timeout: 30_000 })
    .toEqual(["open_read", "close_read", "peek"]);
  expect(ended().at(-1)).toMatchObject({ run_id, stage: "failed", error: { code: "unavailable" } });
});

test.for([
  ["open_read", "last"],
  ["read_range", "first"],
  ["read_range", "last"],
])("a peek closes its lease though its %s cannot write its %s event", async ([child, which]) => {
  const world = await served();
  const mend = breakLedger(world, ({ tool, stage }) => {
    const isRefused = tool === child && (stage === "started") === (which === "first");
    if (isRefused && stage === "failed") mend();
    return isRefused;
  });
  expect(await world.peek()).toMatchObject({ error: { code: "unavailable" } });
  expect(world.database.all("SELECT closed FROM leases")).toEqual([{ closed: 1 }]);
  expect(world.database.all("SELECT * FROM unfinished_runs")).toEqual([]);
  expect(world.recorded().at(-1)).toMatchObject({ tool: "peek", stage: "failed" });
});

test.for(["open_read", "close_read"])("%s has no effect if its run cannot be recorded", async (tool) => {
  const world = await served();
  const pins = { lease_id: randomUUID(), artifact_sha256: world.handle.artifact_sha256 };
  const inputs = { open_read: { ...pins, ...world.handle, ttl_seconds: 300 }, close_read: pins };
  if (tool === "close_read") await world.call("open_read", inputs.open_read);
  const state = () => [world.database.all("SELECT * FROM leases"), world.recorded()];
  const before = state();
  breakLedger(world, ({ stage }) => stage === "started");
  expect(await world.call(tool, inputs[tool])).toMatchObject({ run_id: null, error: { code: "unavailable" } });
  expect(state()).toEqual(before);
});

test("an unexpected error undoes its own writes, and no others of the same commit", async () => {
  const { database } = await served();
  const write = (name, after = () => {}) =>
    database.commit(() => {
      database.run("INSERT INTO policies VALUES (?, 1)", name);
      after();
    });
  const outcomes = await Promise.allSettled([write("a"), write("b", () => database.run("NO SQL")), write("c")]);
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect(database.all("SELECT workspace FROM policies")).toEqual([{ workspace: "a" }, { workspace: "c" }]);
});

test("a first open waits for another process that is creating the state", async () => {
  const directory = scratch();
  const creating = `
    const database = new (require("@photostructure/sqlite").DatabaseSync)(process.argv[1]);
    database.exec("BEGIN IMMEDIATE");
    console.log("locked");
    setTimeout(() => database.close(), 300);`;
  const other = spawn(process.execPath, ["-e", creating, join(directory, "state.sqlite")]);
  await once(other.stdout, "data");
  const database = new Database(directory);
  onTestFinished(() => database.close());
  expect(database.get("PRAGMA journal_mode")).toEqual({ journal_mode: "wal" });
});

test("a caller who fills the server is refused, and another workspace or principal is not", async () => {
  let release = () => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const world = await served(10, (artifactId) => (artifactId === world.handle.artifact_id ? held : undefined));
  const { access, artifacts, controller } = world.server.services;
  const pins = { schema_version: 1, lease_id: randomUUID(), artifact_sha256: world.handle.artifact_sha256 };
  await world.call("open_read", { ...pins, ...world.handle, ttl_seconds: 300 });
  const read = () => controller.call("read_range", world.token, { ...pins, offset: 0, length: 1 });
  const crowd = Array.from({ length: 4_096 }, read);
  expect(await read()).toMatchObject({ run_id: null, error: { code: "unavailable" } });

  for (const workspace of [randomUUID(), world.workspace]) {
    const token = await access.grant(workspace, randomUUID());
    const { media_type: _, ...handle } = await artifacts.retain(workspace, [Buffer.from("x")], "text/plain");
    const peek = () => controller.call("peek", token, { schema_version: 1, ...handle, offset: 0, length: 1 });
    expect((await Promise.all([peek(), peek(), peek()])).filter((it) => it.error)).toEqual([]);
  }
  release();
  expect((await Promise.all(crowd)).filter((it) => it.error)).toEqual([]);
});
