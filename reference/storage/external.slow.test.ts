import { hash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { ListMultipartUploadsCommand, S3Client } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { findProgram } from "../../fixtures/testing/programs.ts";
import { type ExternalServices, startExternal } from "../../suites/measure/services/external.ts";
import { referenceCommand } from "../../suites/targets/reference-command.ts";
import { run } from "../../suites/testing/command.ts";
import { Outputs } from "../index.ts";
import { newUser } from "../testing/command.ts";
import { newTestId, replica, servedExternally } from "../testing/external.ts";
import { expectWhole, releasedState } from "../testing/released.ts";
import { testRetention } from "../testing/retention.ts";
import { collect } from "../testing/served.ts";
import { PostgresDatabase } from "./postgres/database.ts";
import { MIGRATIONS } from "./postgres/schema.ts";

const PATIENTLY = { timeout: 60_000 };
const codeOf = (envelope) => envelope.error?.code ?? "ok";

describe.skipIf(!findProgram("initdb") || !findProgram("weed"))("on PostgreSQL and S3", () => {
  let services: ExternalServices;
  beforeAll(async () => {
    services = await startExternal();
    for (const [name, value] of Object.entries(services.environment)) vi.stubEnv(name, value);
  });
  afterAll(() => services?.stop());
  const inNewSchema = () => {
    const { environment } = services;
    return { ...environment, RANGECHECK_DATABASE_URL: `${environment.RANGECHECK_DATABASE_URL}?schema=s${newTestId()}` };
  };

  // Storage does not depend on the way in, so the dearer run keeps to what is shared between processes.
  test.for([
    ["http", []],
    ["mcp", ["--only", "mcp,replicas.one-target,crash.state,durable.leases"]],
  ])("the reference passes over %s, with replicas", async ([transport, part]) => {
    const target = [...referenceCommand("target"), "--external"];
    const { code, output, having } = await run([
      "--transport",
      transport,
      ...part,
      "--effort",
      "0.05",
      "--",
      ...target,
    ]);
    expect(code, output.slice(-6_000)).toBe(0);
    expect(having("pass")).toEqual(expect.arrayContaining(["replicas.one-target", "crash.state"]));
  });

  test("a write in one process wakes a watcher in another, and nothing else does", async () => {
    const world = await servedExternally();
    const wake = vi.fn();
    (await replica(world.testId)).records.watch(world.workspace, wake);
    await world.records.changePolicy(randomUUID());
    await world.beginRun();
    await expect.poll(() => wake.mock.calls.length, PATIENTLY).toBe(1);
  });

  test("a running process ends a dead one's runs and removes its upload, and spares the living", async () => {
    const world = await servedExternally();
    const dying = await replica(world.testId);
    const [living, cutOff] = [await world.beginRun(), await world.beginRun(dying)];
    const client = new S3Client({ forcePathStyle: true });
    const parts = async () =>
      (await client.send(new ListMultipartUploadsCommand({ Bucket: "outputs" }))).Uploads?.length ?? 0;
    async function* endless() {
      yield Buffer.alloc(11 * 2 ** 20);
      await new Promise(() => {});
    }
    void dying.artifacts.retain(world.workspace, endless(), "text/plain");
    await expect.poll(parts, PATIENTLY).toBe(1);
    await dying.records.close();
    await expect.poll(parts, PATIENTLY).toBe(0);
    expect((await world.recorded()).map(({ run_id, error }) => [run_id, error?.code])).toEqual([
      [living.run_id, undefined],
      [cutOff.run_id, undefined],
      [cutOff.run_id, "interrupted"],
    ]);
  });

  test("a run that another process has interrupted gets no second ending", async () => {
    const world = await servedExternally();
    world.server.core.afterPass = async () => {
      const started = (await world.recorded()).at(-1);
      await world.ledger.interrupt([{ workspace: world.workspace, started }]);
    };
    expect(codeOf(await world.peek())).toBe("unavailable");
    const ofRead = (await world.recorded()).filter(({ tool }) => tool === "read_range");
    expect(ofRead.map(({ stage }) => stage)).toEqual(["started", "failed"]);
  });

  test.for([
    ["its answer is lost", true, "ok"],
    ["it never arrives", false, "unavailable"],
  ])("the answer agrees with the ledger when a commit is sent and %s", async ([, arrives, code]) => {
    const url = new URL(services.environment.RANGECHECK_DATABASE_URL);
    const port = Number(url.port);
    let isArmed = false;
    const proxy = createServer((near) => {
      const far = connect(port, "127.0.0.1");
      for (const socket of [near, far]) socket.on("error", () => {});
      far.pipe(near);
      near.on("close", () => far.end());
      near.on("data", (bytes) => {
        const isCut = isArmed && bytes.includes("COMMIT");
        if (!isCut || arrives) far.write(bytes);
        if (isCut) isArmed = !near.destroy();
      });
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    url.port = String(proxy.address().port);
    const world = await servedExternally(100, { databaseUrl: url.href });
    world.server.core.afterPass = async () => {
      isArmed = true;
    };
    expect([codeOf(await world.peek()), isArmed]).toEqual([code, false]);
    expect((await world.recorded()).filter((it) => it.metrics).map(codeOf)).toEqual(["ok", code, "ok", code]);
  });

  // SeaweedFS is slow to come back, so only the load run kills that.
  test("without the database calls are unavailable, and then they work again", async () => {
    const world = await servedExternally(12 * 2 ** 20);
    await services.postgres.kill();
    expect(codeOf(await world.peek())).toBe("unavailable");
    await expect(world.artifacts.retain(world.workspace, [], "text/plain")).rejects.toThrow();
    await services.postgres.start();
    const codes = new Set(["unavailable"]);
    await expect.poll(async () => codes.add(codeOf(await world.peek())).has("ok"), PATIENTLY).toBe(true);
    expect([...codes]).toEqual(["unavailable", "ok"]);
    expect((await world.peek()).data.data_base64).toBe(world.bytes.subarray(-9).toString("base64"));
  });

  test("copy takes the first release's state there whole, once, and not while it is served", async () => {
    const state = releasedState();
    const [user, env] = [newUser(), inNewSchema()];
    const copy = () => user.run(["copy", "--state", state.directory], { env });
    const local = new Outputs(state.directory);
    const damaged = await local.retain("text");
    writeFileSync(join(state.directory, "artifacts", damaged.artifact_id), "test");
    expect((await copy()).stderr).toContain("Stop it first");
    await local.close();

    const { code, stdout } = await copy();
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { tokens: 2, artifacts: 2, damaged: [damaged.artifact_id] }]);
    expect((await copy()).stderr).toContain("holds records already");
    const outputs = await Outputs.connect({ databaseUrl: env.RANGECHECK_DATABASE_URL });
    onTestFinished(() => outputs.close());
    await expectWhole(await outputs.serve(), state);
  });

  testRetention(async () => {
    const testId = newTestId();
    const [{ server, url }, other] = [await replica(testId), await replica(testId)];
    return { server, url, other: other.server };
  });

  test("a schema of version 1 is migrated once by processes that start together, and keeps all for ever", async () => {
    const testId = newTestId();
    const old = new PostgresDatabase(services.environment.RANGECHECK_DATABASE_URL, `rangecheck_test_${testId}`);
    onTestFinished(() => old.close());
    const [workspace, artifact_id] = [randomUUID(), randomUUID()];
    await old.query(`CREATE SCHEMA ${old.schema}; ${MIGRATIONS[0]}
      INSERT INTO artifacts VALUES ('${artifact_id}', '${workspace}', '${hash("sha256", "old")}', 3, 'text/plain');
      INSERT INTO events VALUES ('${workspace}', 1, 'run', '{"stage": "started"}')`);
    const [{ records, blobs, verifier }] = await Promise.all([replica(testId), replica(testId)]);
    await blobs.write(artifact_id, [Buffer.from("old")]);
    const [kept] = await records.retention.list(workspace, 9);
    expect(kept).toMatchObject({ artifact_id, expires_at_ms: null });
    expect(String((await verifier.read(kept, 0, 3)).bytes)).toBe("old");
    expect(await records.retention.overdue(Number.MAX_SAFE_INTEGER)).toEqual([]);
    expect(await records.events(workspace, { after: 0, limit: 9 })).toEqual([{ cursor: 1, stage: "started" }]);
    await old.query("UPDATE version SET version = 99");
    await expect(replica(testId)).rejects.toThrow("needs a newer rangecheck");
  });

  test("copy carries a workspace's times, deletions and quota", async () => {
    const [user, env, team] = [newUser(), inNewSchema(), { workspace: "team" }];
    const local = new Outputs(user.state);
    const deleted = await local.retain("deleted", team);
    await Promise.all([local.retain("timed", { ...team, keepSeconds: 900 }), local.retain("elsewhere")]);
    await Promise.all([local.delete(deleted, team), local.setQuota(50, team)]);
    const listed = await collect(local.list(team));
    await local.close();
    expect((await user.run(["copy", "--workspace", "team"], { env })).code).toBe(0);
    const outputs = await Outputs.connect({ databaseUrl: env.RANGECHECK_DATABASE_URL });
    onTestFinished(() => outputs.close());
    expect([await collect(outputs.list(team)), await collect(outputs.list())]).toEqual([listed, []]);
    expect(await outputs.delete(deleted, team)).toBeUndefined();
    expect(await outputs.quota(team)).toEqual({ max_bytes: 50, used_bytes: 5 });
  });

  test("the commands use the two variables, unless a directory is named", async () => {
    const [user, env] = [newUser(), inNewSchema()];
    const put = async (...args) => (await user.run(["put", "-", ...args], { env, input: "shared" })).stdout;
    const [external, local] = [await put(), await put("--state", "named")];
    await user.serve("0", { env });
    expect((await user.run(["fetch", external])).stdout).toBe("shared");
    expect((await user.run(["fetch", local])).stderr).toContain("scope_denied");
    const wrong = { ...env, RANGECHECK_BLOBS_URL: "s3://absent" };
    expect((await user.run(["put", "-"], { env: wrong })).stderr).toMatch(/bucket absent cannot be used.*404/);
  });
});
