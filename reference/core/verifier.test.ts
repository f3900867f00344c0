import { setImmediate as nextTurn } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { served } from "../testing/served.ts";
import { Verifier } from "./verifier.ts";

afterEach(() => vi.restoreAllMocks());

async function verifying(size: number) {
  const { storage, handle } = await served(size);
  const verifier = new Verifier(storage.blobs);
  return { read: () => verifier.read(handle, 0, 1), passes: vi.spyOn(verifier, "pass") };
}

test("callers that ask again when they are answered share one pass for each round", async () => {
  const { read, passes } = await verifying(8 * 2 ** 20);
  // A busy machine must not use up the time for gathering.
  vi.spyOn(performance, "now").mockReturnValue(0);
  await Promise.all(Array.from({ length: 100 }, () => read().then(read).then(read)));
  expect(passes.mock.calls.map(([, slices]) => slices.length)).toEqual([100, 100, 100]);
});

test("other work gets a turn while a crowd is answered", async () => {
  const { read } = await verifying(10);
  let answered = 0;
  const reads = Array.from({ length: 1_000 }, () => read().then(() => answered++));
  await reads[0];
  await nextTurn();
  expect(answered).toBeLessThan(100);
  await Promise.all(reads);
});
