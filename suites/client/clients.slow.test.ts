import { expect, test } from "vitest";
import { findProgram } from "../../fixtures/testing/programs.ts";
import { packageFile } from "../../spec/installation.ts";
import { temporaryDirectory } from "../targets/cleanup.ts";
import { Launched } from "../targets/launch.ts";

const python = findProgram("python3");

async function qualify(...command: string[]) {
  const out = temporaryDirectory();
  const suite = [process.execPath, packageFile("dist/suites/cli/bin.js"), "client", "--out", out.path];
  const run = new Launched([...suite, ...(command.length > 0 ? ["--", ...command] : [])], { GITHUB_ACTIONS: "" });
  const code = await run.ended.finally(out.remove);
  return { code, log: run.log() };
}

test("the reference client qualifies", async () => {
  const { code, log } = await qualify();
  expect(code, log).toBe(0);
});

test.skipIf(!python)("the Python client qualifies", async () => {
  const { code, log } = await qualify(String(python), packageFile("fixtures/python/client.py"));
  expect(code, log).toBe(0);
});

test("a command that cannot be started gets no verdict", async () => {
  expect(await qualify("./no-such-client")).toMatchObject({ code: 2 });
});
