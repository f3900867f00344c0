import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ScriptedServer, serve } from "../../fixtures/msw/index.ts";
import { events, FileStore, nodeCodec, nodeTransport, Pieces } from "../client/node/index.ts";
import { newUser } from "../testing/command.ts";
import { collect } from "../testing/served.ts";

const MIB = 2 ** 20;

test("64 MiB arrive exactly in ranges though client and server are killed, and kept pieces are not read again", async () => {
  const user = newUser();
  const bytes = randomBytes(64 * MIB);
  const handle = await user.put(bytes);
  let server = await user.serve();
  const store = new FileStore(join(user.state, "pieces"), `${handle.artifact_sha256}-0-${bytes.length}`);
  const countMissing = async () => (await collect(new Pieces(handle, store, { codec: nodeCodec }).missing())).length;
  const keepsMore = () => {
    const size = () => statSync(store.path).size;
    return expect.poll(size, { interval: 5, timeout: 60_000 }).toBeGreaterThan(size() + 3 * MIB);
  };
  const fetchArgs = ["fetch", "handle.json", "-o", "copy", "--patience", "60", "--no-transfer"];

  let missing = await countMissing();
  for (let round = 0; round < 3; round += 1) {
    const client = user.start([...fetchArgs, "--in-flight", "256"]);
    await keepsMore();
    await server.kill();
    server = await user.serve(server.port);
    await keepsMore();
    await client.kill();
    expect(existsSync(user.at("copy"))).toBe(false);
    expect(await countMissing()).toBeLessThan(missing);
    missing = await countMissing();
  }

  // A principal of its own tells the last run's reads from those of the killed ones.
  const principal = randomUUID();
  const { stdout: token } = await user.run(["grant", principal]);
  expect(await user.run(fetchArgs, { env: { RANGECHECK_TOKEN: token } })).toMatchObject({ code: 0 });
  store.close();
  expect(readFileSync(user.at("copy")).equals(bytes)).toBe(true);
  expect(readdirSync(join(user.state, "pieces"))).toEqual([]);
  const ledger = await collect(events({ url: server.url, token, transport: nodeTransport }));
  const reads = ledger.filter((it) => it.principal === principal && it.tool === "read_range" && it.stage === "started");
  expect(reads).toHaveLength(missing);
}, 180_000);

test("a transfer goes on from the file that a killed fetch left", async () => {
  const user = newUser();
  const bytes = randomBytes(100_000);
  const faults = [{ kind: "silence", at: { byte: 60_000 } }];
  const server = new ScriptedServer(bytes, { transfer: true, faults });
  const { url, close } = await serve(server);
  onTestFinished(close);
  const args = ["fetch", JSON.stringify(server.handle), "--url", url, "-o", "copy"];
  const options = { env: { RANGECHECK_TOKEN: server.token } };
  const folder = join(user.state, "pieces");
  const kept = () => (existsSync(folder) ? readdirSync(folder).map((name) => statSync(join(folder, name))) : []);

  const killed = user.start(args, options);
  await expect.poll(kept, { timeout: 30_000 }).toMatchObject([{ size: 60_000 }]);
  await killed.kill();
  const [{ ino }] = kept();
  server.play({ transfer: true });
  expect(await user.run(args, options)).toMatchObject({ code: 0 });
  expect(server.calls.flatMap(({ range }) => range ?? [])).toEqual([{ offset: 60_000, length: 40_000 }]);
  expect([readFileSync(user.at("copy")).equals(bytes), statSync(user.at("copy")).ino, kept()]).toEqual([true, ino, []]);
});
