import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256 } from "../../reports/folder.ts";
import { scratch } from "../../reports/testing/runs.ts";
import { packageFile } from "../../spec/installation.ts";
import { changed, execute, rangecheck, run } from "../testing/command.ts";

/**
 * What commit 13b3ea8 wrote for the mutant `read-ignores-pin`, under `--only read.pin,close.refused`: a whole run,
 * two shards, and a baseline.
 */
async function released() {
  const folder = scratch();
  await execute(["tar", "-xzf", packageFile("suites/testing/version-1.tar.gz")], folder);
  return folder;
}

test("its folders verify, merge and give a baseline", async () => {
  const folder = await released();
  const verified = await rangecheck(["verify", "whole"], folder);
  expect([verified.code, verified.output]).toEqual([0, expect.stringContaining("Rendering not compared")]);
  expect((await rangecheck(["baseline", "whole", "--baseline", "new.yaml"], folder)).code).toBe(0);
  expect((await rangecheck(["merge", "shard-1", "shard-2", "--out", "merged"], folder)).code).toBe(1);
  expect(
    (await rangecheck(["merge", "shard-1", "shard-2", "--out", "merged", "--baseline", "new.yaml"], folder)).code,
  ).toBe(0);
  expect((await rangecheck(["verify", "merged"], folder)).code).toBe(0);
});

test("its runs are compared with each other, and a shard mends nothing", async () => {
  const folder = await released();
  const same = await rangecheck(["diff", "whole", "shard-1"], folder);
  expect(same.output).toContain("Still failing\n  1 requirement: read.pin");
  const { code, output } = await rangecheck(["diff", "whole", "shard-2", "--markdown"], folder);
  expect([code, output]).toEqual([1, expect.stringContaining("Failed before, and may still: `read.pin`")]);
  expect(output).not.toMatch(/mended/i);
});

test("a forged verdict in such a folder is found", async () => {
  const folder = join(await released(), "whole");
  const [report = "", manifest = ""] = ["report.json", "manifest.json"].map((name) =>
    readFileSync(join(folder, name), "utf8"),
  );
  const forged = report.replace('"verdict": "failed"', '"verdict": "accepted"');
  writeFileSync(join(folder, "report.json"), forged);
  writeFileSync(join(folder, "manifest.json"), manifest.replace(sha256(report), sha256(forged)));
  expect(await rangecheck(["verify", folder])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("as the verdict"),
  });
});

test("its baseline and its replay work, and its shards do not join this version's", async () => {
  const folder = await released();
  const target = ["--", ...changed("read-ignores-pin")];
  const only = ["--only", "read.pin,close.refused", "--seed", "1", "--effort", "0.1"];
  const shard = await run([...only, "--shard", "1/2", "--baseline", "rangecheck-baseline.yaml", ...target], folder);
  expect([shard.code, shard.output]).toEqual([0, expect.stringContaining("Hides: read_range → ok")]);
  expect((await run(["--replay", "whole/replays/read.pin.json", ...target], folder)).having("fail")).toEqual([
    "read.pin",
  ]);
  const compared = await rangecheck(["diff", "shard-1", shard.out], folder);
  expect(compared.output).toMatch(/: no new finding;.* 1 still failing\n$/);
  const mixed = await rangecheck(["merge", shard.out, "shard-2"], folder);
  expect([mixed.code, mixed.stderr]).toEqual([2, expect.stringContaining("not of one run: the suite")]);
});
