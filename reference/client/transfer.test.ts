import { existsSync, linkSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { bytesOf } from "../../fixtures/generators/binary.ts";
import { BAD_RESUMES, DIALECTS, NON_ANSWERS, ScriptedServer, serve } from "../../fixtures/msw/index.ts";
import { HUNG_MS } from "../../spec/limits.ts";
import { collect, scratch } from "../testing/served.ts";
import { download, downloadTo, fetchTransport, nodeCodec, nodeTransport, Pieces } from "./node/index.ts";

const SIZE = 100_000;
const CUT = { kind: "answer cut off", at: { byte: 30_000 } };
const REVOKED = { kind: "revocation", at: { byte: 30_000 }, lasting: true };

async function setUp(size = SIZE) {
  const bytes = bytesOf({ size });
  const server = new ScriptedServer(bytes);
  const { url, close } = await serve(server);
  onTestFinished(close);
  const directory = scratch();
  const output = join(scratch(), "out");
  const pieces = new Pieces(server.handle, new Map(), { codec: nodeCodec });
  function play(script, options) {
    server.play({ transfer: true, ...script });
    return { url, token: server.token, patienceMs: 100, ...options };
  }
  return {
    server,
    bytes,
    pieces,
    directory,
    output,
    kept: () => readdirSync(directory).map((name) => join(directory, name)),
    asked: () => server.calls.flatMap(({ tool, range }) => (range ? `${tool} ${range.offset}` : [])),
    async toStore(script = {}, options = {}) {
      await download(pieces, play(script, options));
      expect(Buffer.concat(await collect(pieces.bytes())).equals(bytes)).toBe(true);
    },
    async toFile(script = {}, options = {}, path = output) {
      await downloadTo(path, server.handle, { directory, ...play(script, options) });
      expect(readFileSync(path).equals(bytes)).toBe(true);
    },
  };
}

describe.for(["toStore", "toFile"])("%s", (way) => {
  test.for(DIALECTS)("one transfer brings all, in answers that are: %s", async (dialect) => {
    const world = await setUp();
    await world[way]({ dialect });
    expect(world.server.calls.map(({ tool }) => tool)).toEqual(["open_read", "transfer", "close_read"]);
  });

  test.for(["answer cut off", "short body", "body ended early", "expiry"])("it goes on after: %s", async (kind) => {
    const world = await setUp();
    await world[way]({ faults: [{ ...CUT, kind, delayMs: 30 }] });
    expect(new Set(world.asked())).toEqual(new Set(["transfer 0", "transfer 30000"]));
  });

  test.for([...BAD_RESUMES, ...NON_ANSWERS, "short range", "surplus bytes", "wrong validators", "other artifact"])(
    "a resume outlasts: %s",
    async (kind) => {
      const world = await setUp();
      await world[way]({ faults: [CUT, { kind, at: { byte: 60_000 } }] }, { patienceMs: 4_000 });
      expect(world.server.calls.map(({ fault }) => fault)).toContain(kind);
    },
  );

  test("a wrong byte fails the whole, and the rerun succeeds", async () => {
    const world = await setUp();
    const faults = [{ kind: "forged byte", at: { byte: 5 } }];
    await expect(world[way]({ faults })).rejects.toMatchObject({ code: "hash_mismatch" });
    expect(existsSync(world.output)).toBe(false);
    await world[way]();
  });

  test("what a transfer brought counts once the offer is gone, and the reverse", async () => {
    const world = await setUp(50_000);
    const refused = (byte) => [{ ...REVOKED, at: { byte }, delayMs: 30 }];
    await expect(world[way]({ faults: refused(20_000) })).rejects.toMatchObject({ code: "scope_denied" });
    await expect(world[way]({ transfer: false, faults: refused(35_000) }, { inFlight: 1 })).rejects.toThrow();
    expect(world.asked().slice(0, 3)).toEqual(["read_range 16384", "read_range 24576", "read_range 32768"]);
    await world[way]();
    expect([world.asked(), world.kept()]).toEqual([["transfer 32768"], []]);
  });

  test("a new lease that offers no transfer is read in ranges", async () => {
    const world = await setUp(40_000);
    world.server.onCall = ({ tool }) => {
      if (tool === "transfer") world.server.lawful.offersTransfer = false;
    };
    await world[way]({ faults: [{ ...CUT, kind: "expiry", delayMs: 30 }] }, { inFlight: 1 });
    expect(world.asked().slice(-3)).toEqual(["transfer 30000", "read_range 24576", "read_range 32768"]);
  });

  test.for([{ transfer: false }, { transport: (...call) => fetchTransport(...call) }])(
    "it reads in ranges with %o",
    async (options) => {
      const world = await setUp(100);
      await world[way]({}, options);
      expect(world.asked()).toEqual(["read_range 0"]);
    },
  );

  test("a body that goes silent is dropped and resumed", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
    onTestFinished(() => void vi.useRealTimers());
    const world = await setUp();
    const onProgress = (completed) =>
      completed === 30_000 && setImmediate(() => vi.advanceTimersByTime(HUNG_MS + 1000));
    await world[way]({ faults: [{ ...CUT, kind: "half an answer" }] }, { onProgress });
    expect(world.asked()).toEqual(["transfer 0", "transfer 30000"]);
  });
});

test("a slow store gets every byte of a body that is read into one buffer", async () => {
  const { pieces, toStore } = await setUp(3_000_000);
  const { store } = pieces;
  const set = store.set.bind(store);
  store.set = (...piece) => new Promise(setImmediate).then(() => set(...piece));
  await toStore({}, { transport: nodeTransport });
});

test("scattered gaps are read, since each transfer would cost a pass", async () => {
  const { pieces, toStore, asked } = await setUp();
  await toStore();
  for (const index of [1, 4, 5, 6]) pieces.store.delete(index);
  await toStore({}, { inFlight: 2 });
  expect(asked()).toEqual(["transfer 32768", "read_range 8192"]);
});

async function interrupted() {
  const world = await setUp();
  await expect(world.toFile({ faults: [{ ...REVOKED, delayMs: 30 }] })).rejects.toThrow();
  const [path] = world.kept();
  return { ...world, path };
}

test("the kept file is private, and itself becomes an output of the usual mode", async () => {
  const { toFile, path, output, kept, asked } = await interrupted();
  const before = statSync(path);
  await toFile();
  expect([before.mode & 0o777, asked(), kept()]).toEqual([0o600, ["transfer 30000"], []]);
  expect(statSync(output)).toMatchObject({ ino: before.ino, nlink: 1, mode: 0o100666 & ~process.umask() });
});

test("damage to the kept file costs a second transfer, and not the download", async () => {
  const { toFile, path, asked } = await interrupted();
  writeFileSync(path, "damage", { flag: "r+" });
  await toFile();
  expect(asked()).toEqual(["transfer 30000", "transfer 0"]);
});

test("a kept file that has another name is never written to", async () => {
  const { toFile, path, output } = await interrupted();
  linkSync(path, `${output}.mine`);
  await toFile();
  expect(statSync(`${output}.mine`).size).toBe(30_000);
});

test("two downloads of one artifact at once make two files", async () => {
  const { server, toFile, output, kept } = await setUp();
  const first = toFile({ faults: [{ ...CUT, delayMs: 30 }] });
  // The first waits in its resume until the second has finished, and removed what both kept.
  server.beforeAnswer = () => {
    if (server.calls.at(-1).range?.offset !== 30_000) return undefined;
    server.beforeAnswer = undefined;
    return toFile({}, {}, `${output}.second`);
  };
  await first;
  expect(kept()).toEqual([]);
  expect(statSync(output).ino).not.toBe(statSync(`${output}.second`).ino);
});

test("an output that appears meanwhile is left alone, and the download is kept", async () => {
  const { toFile, output, asked } = await setUp();
  await expect(toFile({}, { onProgress: () => writeFileSync(output, "mine") })).rejects.toThrow("exists already");
  await toFile({}, {}, `${output}.other`);
  expect([readFileSync(output, "utf8"), asked()]).toEqual(["mine", []]);
});

test("a kept file of a newer version is refused", async () => {
  const { toFile, directory } = await setUp();
  writeFileSync(join(directory, "any.prefix-v2"), "");
  await expect(toFile()).rejects.toThrow("needs a newer rangecheck");
});
