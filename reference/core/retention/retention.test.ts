import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ReferenceServer } from "../../edges/server.ts";
import { Outputs, QuotaExceeded } from "../../index.ts";
import { openDirectory } from "../../storage/directory.ts";
import { eventsQuery } from "../../storage/rows.ts";
import { SQL } from "../../storage/sqlite/retention.ts";
import { testRetention } from "../../testing/retention.ts";
import { collect, scratch, served } from "../../testing/served.ts";

testRetention(async () => {
  const { server, url, directory } = await served(1);
  const other = new ReferenceServer(openDirectory(directory));
  await other.start();
  onTestFinished(() => other.stop());
  return { server, other, url };
});

test("neither a sweep nor an artifact's events scan a table", async () => {
  const { database } = await served(1);
  const plan = (sql: string, ...values) => JSON.stringify(database.all(`EXPLAIN QUERY PLAN ${sql}`, ...values));
  expect(plan(SQL.overdue, 1)).toMatch(/artifacts_by_time.*open_leases_by_artifact/);
  expect(plan(SQL.take, "w", "a", 1)).toContain("open_leases_by_artifact");
  expect(plan(SQL.unerased)).toContain("unerased_endings");
  expect(plan(...eventsQuery("?", "w", { after: 0, limit: 1, artifact_id: "a" }))).toContain("events_by_artifact");
});

test("the library lists and deletes by workspace, and stops an endless stream at the quota", async () => {
  const directory = scratch();
  const outputs = new Outputs(directory);
  onTestFinished(() => outputs.close());
  const team = { workspace: "team" };
  const handle = await outputs.retain("for an hour", { ...team, keepSeconds: 3_600 });
  const [listed] = await collect(outputs.list(team));
  expect(listed).toMatchObject(handle);
  expect(Date.parse(listed.expires_at) - Date.parse(listed.retained_at)).toBe(3_600_000);
  expect(await collect(outputs.list())).toEqual([]);
  await expect(outputs.offer("short", { keepSeconds: 0.5 })).rejects.toThrow("whole number of seconds");
  await expect(outputs.delete(handle)).rejects.toThrow("has no output");

  await outputs.setQuota(10_000, team);
  async function* endless() {
    for (;;) yield "more ".repeat(100);
  }
  await expect(outputs.retain(endless(), team)).rejects.toThrow(QuotaExceeded);
  expect([await outputs.delete(handle, team), await outputs.delete(handle, team)]).toEqual([handle, undefined]);
  expect(readdirSync(join(directory, "artifacts"))).toEqual([]);
  expect([await outputs.quota(team), await outputs.quota()]).toEqual([{ max_bytes: 10_000, used_bytes: 0 }, null]);
});
