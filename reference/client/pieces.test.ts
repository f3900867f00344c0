import { existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Handle } from "../../spec/schemas/calls.ts";
import { collect, scratch, served } from "../testing/served.ts";
import { checkHandle, FileStore, nodeCodec, Pieces, portableCodec } from "./node/index.ts";

async function answered() {
  const { handle, bytes, peek } = await served();
  const ranges = [...new Pieces(handle, new Map()).ranges()];
  const results = await Promise.all(ranges.map(async ({ offset, length }) => (await peek(offset, length)).data));
  return { handle, bytes, ranges, results };
}

test("pieces come in any order, repeats are ignored, and the rest is missing", async () => {
  const { handle, bytes, ranges, results } = await answered();
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(ranges.length - 1)), async (order) => {
      const pieces = new Pieces(handle, new Map(), { codec: nodeCodec });
      for (const [step, i] of order.entries()) {
        expect(await pieces.accept(ranges[i], results[i])).toBe(order.indexOf(i) === step);
      }
      expect(await collect(pieces.missing())).toEqual(ranges.filter((_, i) => !order.includes(i)));
      if (new Set(order).size < ranges.length) return void (await expect(pieces.verify()).rejects.toThrow("missing"));
      expect(await pieces.verify()).toBe(true);
      expect(Buffer.concat(await collect(pieces.bytes())).equals(bytes)).toBe(true);
    }),
  );
});

test("a kept piece counts only in its own place of its own content", async () => {
  const { handle, ranges, results } = await answered();
  const store = new Map();
  const pieces = new Pieces(handle, store);
  await pieces.accept(ranges[0], results[0]);
  store.set(1, store.get(0));
  expect(await collect(pieces.missing())).toEqual(ranges.slice(1));
  expect(await collect(new Pieces({ ...handle, artifact_sha256: "0".repeat(64) }, store).missing())).toEqual(ranges);
});

test("a changed byte in the file costs exactly one piece, and a cut costs the tail", async () => {
  const { handle, ranges, results } = await answered();
  const store = new FileStore(scratch(), "key");
  const pieces = new Pieces(handle, store, { codec: nodeCodec });
  for (const [i, range] of ranges.entries()) await pieces.accept(range, results[i]);
  const whole = readFileSync(store.path);
  for (const at of [0, 31, 34, 8225, 8226, 3 * 8226 + 32, whole.length - 1]) {
    writeFileSync(store.path, whole.with(at, whole[at] ^ 4));
    expect(await collect(pieces.missing()), `byte ${at}`).toHaveLength(1);
  }
  writeFileSync(store.path, whole.subarray(0, 10_000));
  expect(await collect(pieces.missing())).toEqual(ranges.slice(1));
  store.close();
});

test("pieces unwritten for a week are removed, unless they are the ones wanted", () => {
  const directory = scratch();
  const [old, wanted, recent] = ["old", "wanted", "recent"].map((key) => new FileStore(directory, key));
  for (const store of [old, wanted, recent]) store.close();
  writeFileSync(wanted.path, "kept");
  for (const { path } of [old, wanted]) utimesSync(path, 0, 0);
  new FileStore(directory, "wanted").close();
  expect([existsSync(old.path), readFileSync(wanted.path, "utf8"), existsSync(recent.path)]).toEqual([
    false,
    "kept",
    true,
  ]);
});

test("the two codecs agree on what is strict base64", () => {
  fc.assert(
    fc.property(fc.oneof(fc.base64String(), fc.stringMatching(/^[AQa+/=_ \n-]{0,8}$/)), (text) => {
      const [portable, node] = [portableCodec.decodeBase64(text), nodeCodec.decodeBase64(text)];
      expect(portable.strict).toBe(node.strict);
      if (node.strict) expect(portableCodec.sha256(portable.bytes)).toBe(nodeCodec.sha256(node.bytes));
    }),
  );
});

test("checkHandle refuses what the schema refuses", () => {
  const good = { artifact_id: crypto.randomUUID(), artifact_sha256: "a".repeat(64), byte_length: 0 };
  expect(checkHandle({ ...good, more: 1 })).toEqual(good);
  for (const name of Object.keys(good)) {
    for (const value of [undefined, -1, 1.5, 2 ** 53, "5", `${good[name]}\n`, "A".repeat(64), [good[name]]]) {
      expect(Handle.safeParse({ ...good, [name]: value }).success).toBe(false);
      expect(() => checkHandle({ ...good, [name]: value })).toThrow(name);
    }
  }
});
