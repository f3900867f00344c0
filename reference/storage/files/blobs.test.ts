import { createHash } from "node:crypto";
import { fdatasync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Outputs } from "../../index.ts";
import { scratch } from "../../testing/served.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  return { ...fs, fdatasync: vi.fn(fs.fdatasync) };
});

/** Retains so many MiB, all through one buffer. */
function retainLarge(count: number) {
  const directory = scratch();
  const outputs = new Outputs(directory);
  onTestFinished(() => outputs.close());
  const whole = createHash("sha256");
  async function* chunks() {
    const buffer = Buffer.alloc(2 ** 20);
    for (let index = 0; index < count; index++) {
      whole.update(buffer.fill(index));
      yield buffer;
    }
  }
  return { outputs, directory, whole, retained: outputs.retain(chunks()) };
}

test("a large chunk is written and hashed before its memory is used again", async () => {
  const { outputs, whole, retained } = retainLarge(5);
  const handle = await retained;
  expect(handle.artifact_sha256).toBe(whole.digest("hex"));
  expect([...(await outputs.read(handle, { offset: 2 ** 20 - 1, length: 2 }))]).toEqual([0, 1]);
});

test("a flush that fails on the way fails the retain, though the last sync succeeds", async () => {
  vi.mocked(fdatasync).mockImplementationOnce((_descriptor, done) => done(new Error("EIO, in a test.")));
  const { directory, retained } = retainLarge(33);
  await expect(retained).rejects.toThrow("EIO");
  expect(readdirSync(join(directory, "artifacts"))).toEqual([]);
});
