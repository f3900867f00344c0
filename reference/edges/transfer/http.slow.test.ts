import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { findProgram } from "../../../fixtures/testing/programs.ts";
import { packageFile } from "../../../spec/installation.ts";
import { transferPath } from "../../../spec/protocol.ts";
import { rangecheck } from "../../../suites/testing/command.ts";
import { scratch, served } from "../../testing/served.ts";

test("the endpoint fails no must or should of `rangecheck http`", async () => {
  const out = scratch();
  const config = packageFile("reference/testing/transfer.config.ts");
  const { code, output } = await rangecheck(["http", "--config", config, "--out", out]);
  const { requirements } = JSON.parse(readFileSync(join(out, "report.json"), "utf8"));
  const failed = requirements.filter(({ status }) => status === "fail").map(({ id }) => id);
  expect({ code, failed }, output).toEqual({ code: 0, failed: [] });
});

test.skipIf(!findProgram("curl"))("`curl -C -` resumes, and asks only for the rest", async () => {
  const { open, url, token, bytes, recorded } = await served(3_000_000);
  const { pins } = await open();
  const file = join(scratch(), "output");
  writeFileSync(file, bytes.subarray(0, 1_234_567));
  const args = ["-q", "-sSf", "--noproxy", "*", "-C", "-", "-o", file, "-H", `Authorization: Bearer ${token}`];
  await promisify(execFile)("curl", [...args, url + transferPath(pins.lease_id)]);
  expect(readFileSync(file).equals(bytes)).toBe(true);
  expect(recorded().at(-1)).toMatchObject({ tool: "transfer", stage: "completed", offset: 1_234_567 });
});
