import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../reports/testing/runs.ts";
import { verifyRun } from "../../reports/verify.ts";
import { packageFile } from "../../spec/installation.ts";

// Requirements that need no waiting, which keeps five runs quick.
const SELECTED = "integrity.outside-range,open.result,open.pins,read.any-order,read.pin,close.result,page.limit";
const TARGET = ["--", process.execPath, packageFile("dist/fixtures/mutants/bin.js"), "only-slice-verified"];

async function rangecheck(...args: string[]) {
  const env = { ...process.env, GITHUB_ACTIONS: "" };
  const child = spawn(process.execPath, [packageFile("dist/suites/cli/bin.js"), ...args], {
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  return (await once(child, "exit"))[0];
}

const run = (out: string, ...options: string[]) =>
  rangecheck(
    "run",
    "--seed",
    "5",
    "--effort",
    "0.1",
    "--only",
    SELECTED,
    "--no-shrink",
    "--out",
    out,
    ...options,
    ...TARGET,
  );

async function statuses(directory: string) {
  const { report } = await verifyRun(directory);
  return Object.fromEntries(report.requirements.map(({ id, status }) => [id, status]));
}

test("four shards merged give the statuses of one run with that seed", async () => {
  const [whole, merged, root] = [scratch(), scratch(), scratch()];
  const shards = [1, 2, 3, 4].map((index) => join(root, String(index)));
  expect(await run(whole)).toBe(1);
  await Promise.all(shards.map((out, index) => run(out, "--shard", `${index + 1}/4`)));

  expect(await rangecheck("merge", ...shards, "--out", merged)).toBe(1);
  const expected = await statuses(whole);
  expect(expected).toMatchObject({ "integrity.outside-range": "fail", "read.any-order": "pass" });
  expect(await statuses(merged)).toEqual(expected);
  expect(await rangecheck("verify", merged)).toBe(0);
});
