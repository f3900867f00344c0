import { hash } from "node:crypto";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { Refusal } from "../../core/refusal.ts";
import { Verifier } from "../../core/verifier.ts";
import { listen } from "../../edges/listen.ts";
import { S3Blobs } from "./blobs.ts";

const ARTIFACT = {
  artifact_id: "a",
  artifact_sha256: hash("sha256", "whole"),
  byte_length: 5,
  media_type: "text/plain",
};
const error = (status, code) => (response) => response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`);

test.for([
  ["the bytes", (response) => response.end("whole"), "ok"],
  ["other bytes", (response) => response.end("wrong"), "integrity_failed"],
  ["NoSuchKey", error(404, "NoSuchKey"), "source_unavailable"],
  ["NoSuchBucket", error(404, "NoSuchBucket"), "trouble"],
  ["a proxy's 404", (response) => response.writeHead(404).end("Not found"), "trouble"],
  ["AccessDenied", error(403, "AccessDenied"), "trouble"],
  ["SlowDown", error(503, "SlowDown"), "trouble"],
  [
    "half a body",
    (response) => response.writeHead(200, { "content-length": 5 }).write("who", () => response.destroy()),
    "trouble",
  ],
])("S3 that answers with %s", async ([, answer, outcome]) => {
  const server = createServer((_request, response) => answer(response));
  const environment = {
    AWS_ENDPOINT_URL_S3: await listen(server, 0),
    AWS_REGION: "us-east-1",
    AWS_ACCESS_KEY_ID: "test",
    AWS_SECRET_ACCESS_KEY: "test",
    AWS_PROFILE: "",
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
  };
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  onTestFinished(() => server.close().closeAllConnections());
  const pass = new Verifier(new S3Blobs("bucket", "")).pass(ARTIFACT, []);
  expect(
    await pass.then(
      () => "ok",
      (thrown) => (thrown instanceof Refusal ? thrown.code : "trouble"),
    ),
  ).toBe(outcome);
});
