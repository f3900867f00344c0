import { randomBytes, randomUUID } from "node:crypto";
import { Readable } from "node:stream";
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
