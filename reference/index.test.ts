import { hash, randomBytes, randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { download, Pieces } from "./client/index.ts";
import { Outputs } from "./index.ts";
import { collect, scratch } from "./testing/served.ts";

function open() {
  const outputs = new Outputs(scratch());
  onTestFinished(() => outputs.close());
  return outputs;
}

test.for([
  ["ASCII", "a".repeat(16_382), "a".repeat(16_383)],
  ["wide characters", "€".repeat(5460), "€".repeat(5461)],
  ["escapes", "\n".repeat(8191), "\n".repeat(8192)],
  ["bytes", randomBytes(12_285), randomBytes(12_286)],
])("%s come back as they are while their JSON fits", async ([, fitting, larger]) => {
  const outputs = open();
  expect(await outputs.offer(fitting)).toBe(fitting);
  expect(await outputs.offer(larger)).toMatchObject({ byte_length: Buffer.byteLength(larger) });
  expect(await outputs.offer(fitting, { inlineLimit: 16_000 })).toHaveProperty("artifact_id");
});

test("a stream of text is measured in bytes", async () => {
  expect(await open().retain(Readable.from(["€", "€"]))).toMatchObject({ byte_length: 6 });
});

test("a handle is served in process, to its own workspace alone", async () => {
  const outputs = open();
  const workspace = randomUUID();
  const text = "€".repeat(10_000);
  const pieces = new Pieces(await outputs.offer(text, { workspace }), new Map());
  const url = await outputs.serve();

  const outsider = await outputs.grant(randomUUID());
  await expect(download(pieces, { url, token: outsider })).rejects.toMatchObject({ code: "scope_denied" });
  await download(pieces, { url, token: await outputs.grant(randomUUID(), { workspace }) });
  expect(Buffer.concat(await collect(pieces.bytes())).toString()).toBe(text);
});

test("text is stored as if it had come whole, wherever its chunks are cut", async () => {
  const outputs = open();
  const units = fc.array(fc.constantFrom("a", "€", "\ud83d", "\ude00"), { maxLength: 3 }).map((it) => it.join(""));
  const stored = fc.asyncProperty(fc.array(units), async (chunks) => {
    const { artifact_sha256 } = await outputs.retain(Readable.from(chunks));
    expect(artifact_sha256).toBe(hash("sha256", Buffer.from(chunks.join(""))));
  });
  await fc.assert(stored, { numRuns: 30, examples: [[["\ud83d", "", "\ude00"]]] });
});

test("half a character keeps its place before a chunk of bytes", async () => {
  const { artifact_sha256 } = await open().retain(Readable.from(["\ud83d", Buffer.from("x")]));
  expect(artifact_sha256).toBe(hash("sha256", "\ufffdx"));
});

test.for([new Uint16Array(2), new Float64Array(0), new DataView(new ArrayBuffer(2)), 5, {}])(
  "an output or a chunk like %o is refused",
  async (wrong) => {
    const outputs = open();
    await expect(outputs.retain(Readable.from([wrong]))).rejects.toThrow("strings or Uint8Arrays");
    await expect(outputs.retain(wrong)).rejects.toThrow("strings or Uint8Arrays");
    await expect(outputs.offer(wrong)).rejects.toThrow("strings or Uint8Arrays");
  },
);

test.for([
  [{ workspace: "" }, "workspace"],
  [{ mediaType: "Text/CSV" }, "media type"],
  [{ inlineLimit: Number.NaN }, "inlineLimit"],
  [{ inlineLimit: "100" }, "inlineLimit"],
  [{ inlineLimit: -1 }, "inlineLimit"],
])("offer refuses %o for a small output too", async ([options, cause]) => {
  await expect(open().offer("short", options)).rejects.toThrow(cause);
});
