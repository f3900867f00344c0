import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { JsonTestResults } from "vitest/reporters";
import { packageFile } from "../../spec/installation.ts";
import { changed, execute, project } from "../testing/command.ts";

async function vitest(config: string, options: object, ...flags: string[]) {
  const folder = project({
    "server.test.ts": `
      import { httpDriver } from "rangecheck";
      import { testServer } from "rangecheck/vitest";
      testServer(${config}, ${JSON.stringify({ effort: 0.05, ...options })});`,
  });
  const command = [packageFile("node_modules/vitest/vitest.mjs"), "run", "--reporter=json", "--outputFile=out.json"];
  const { code } = await execute([process.execPath, ...command, ...flags], folder);
  const { testResults }: JsonTestResults = JSON.parse(readFileSync(join(folder, "out.json"), "utf8"));
  const tests = testResults.flatMap((file) => file.assertionResults);
  const titles = (status: string) => tests.filter((it) => it.status === status).map((it) => it.title);
  return {
    code,
    passed: titles("passed"),
    failed: titles("failed"),
    text: tests.flatMap((it) => it.failureMessages).join(),
  };
}

const launching = (...mutants: string[]) => JSON.stringify({ command: changed(...mutants) });

test("a failure is explained as in the terminal, shrunk, with a command that runs it again", async () => {
  const { failed, text } = await vitest(launching("numeric-strings-coerced"), { seed: 4 }, "-t", "wrong-types");
  expect(failed).toEqual(["wrong-types"]);
  expect(text).toMatch(/FAIL input\.types \(must\)[\s\S]*Expected[\s\S]*, shrunk \d+ time[\s\S]*Steps/);
  expect(text).toContain("RANGECHECK_SEED=4 npx vitest run server.test.ts -t");
});

test("what a check finds in passing fails it, where the requirement's own checks are filtered out", async () => {
  const { failed, text } = await vitest(launching("open-lacks-schema-version"), {}, "-t", "read-with-a-wrong-hash");
  expect(failed).toEqual(["read-with-a-wrong-hash"]);
  expect(text).toContain("FAIL wire.result-fields");
});

test("what is untested or uncredited is skipped, and fails the verdict", async () => {
  const driver =
    "async (it) => ({ ...(await httpDriver(it)), withdraw: undefined, uncredited: { 'read.pin': 'mine' } })";
  const config = `{ ...${launching()}, driver: ${driver} }`;
  const { code, passed, failed, text } = await vitest(config, { only: "read.pin,recheck.grant" });
  expect({ code, passed, failed }).toEqual({ code: 1, passed: [], failed: ["the verdict"] });
  expect(text).toContain("UNTESTED read.pin: mine");
});

test("a target that does not start fails one test, with the cause", async () => {
  const { passed, failed, text } = await vitest('{ command: ["no-such-server"] }', {});
  expect([passed.length, failed.length]).toEqual([0, 1]);
  expect(text).toContain('"no-such-server" could not be started');
});

test("a filter finds checks by a requirement's id, and is not green where they test nothing", async () => {
  expect((await vitest(launching("read-ignores-pin"), { effort: 0.01 }, "-t", "read.pin")).failed).toEqual([
    "read-with-a-wrong-hash",
  ]);
  const { code, text } = await vitest(launching("basic-control"), {}, "-t", "replicas.one-target");
  expect([code, text]).toEqual([1, expect.stringContaining("Nothing was tested")]);
});
