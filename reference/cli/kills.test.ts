import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { events, FileStore, nodeCodec, nodeTransport, Pieces } from "../client/node/index.ts";
import { newUser } from "../testing/command.ts";
import { collect } from "../testing/served.ts";

const MIB = 2 ** 20;

test("64 MiB arrive exactly though client and server are killed, and kept pieces are not read again", async () => {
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
  const fetchArgs = ["fetch", "handle.json", "-o", "copy", "--patience", "60"];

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
