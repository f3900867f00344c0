import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import type { Signer } from "../../reports/attestation.ts";
import { keyPair } from "../../reports/testing/keys.ts";
import { failure, hostileRun, reportOf, scenarioTrace, scratch, written } from "../../reports/testing/runs.ts";
import { writeReports } from "../../reports/write.ts";
import { baseline } from "./baseline.ts";
import { diff } from "./diff.ts";
import { merge } from "./merge.ts";
import { verify } from "./verify.ts";

let output: string;
beforeEach(() => {
  output = "";
  vi.stubEnv("GITHUB_ACTIONS", "");
  for (const method of ["log", "error"] as const)
    vi.spyOn(console, method).mockImplementation((text) => (output += `${text}\n`));
});
afterEach(() => vi.restoreAllMocks());

const failingShard = (index: number) =>
  written(reportOf({ selection: { shard: { index, count: 2 } }, failures: [failure("read.pin")] }));

test("verify exits 0 on an honest run of a failing target, and 1 with the cause once a file is gone", async () => {
  const { report, traces } = hostileRun();
  const directory = await written(report, traces);
  expect(await verify(directory)).toBe(0);
  expect(output).toContain("Verdict   failed");
  expect(output).not.toContain("\x1b");
  rmSync(join(directory, "evidence.json"));
  expect(await verify(directory)).toBe(1);
  expect(output).toContain("evidence.json is missing");
});

test("a baseline written from a failed merge makes that merge accepted", async () => {
  const shards = [await failingShard(1), await failingShard(2)];
  const [out, file] = [scratch(), join(scratch(), "baseline.yaml")];
  expect(await merge(shards, { out })).toBe(1);
  expect(await baseline(out, { baseline: file })).toBe(0);
  expect(await merge(shards, { out, baseline: file })).toBe(0);
  expect(output).toMatch(/\naccepted .*1 waived requirement\n$/);
});

test("a merge that is refused leaves no earlier verdict, and never overwrites a shard", async () => {
  const [shard, out] = [await failingShard(1), await written()];
  await expect(merge([shard], { out: shard })).rejects.toThrow("is one of the shards");
  await expect(merge([shard], { out })).rejects.toThrow("Shard 2/2 is missing");
  expect([shard, out].map((directory) => existsSync(join(directory, "report.json")))).toEqual([true, false]);
});

test("merge refuses an altered shard", async () => {
  const [first, second] = [await failingShard(1), await failingShard(2)];
  writeFileSync(join(second, "report.json"), "{}");
  for (const sign of [undefined, keyPair().keyFile])
    await expect(merge([first, second], { out: scratch(), sign })).rejects.toThrow("report.json was altered");
});

test("baseline leaves a file that it cannot read as it is", async () => {
  const file = join(scratch(), "baseline.yaml");
  writeFileSync(file, "name: something else\n");
  await expect(baseline(await written(), { baseline: file })).rejects.toThrow("Cannot read the baseline");
  expect(readFileSync(file, "utf8")).toBe("name: something else\n");
});

test("diff exits 1 only for the worse, and refuses what is no sound run", async () => {
  const [passing, failing] = [await written(), await written(reportOf({ failures: [failure("read.pin")] }))];
  expect([await diff(passing, failing, {}), await diff(failing, passing, {})]).toEqual([1, 0]);
  expect(output).toMatch(/\nno worse: no new finding; 1 mended\n$/);
  await expect(diff(join(passing, "report.json"), failing, {})).rejects.toThrow("There is no such folder");
  writeFileSync(join(failing, "report.json"), "{}");
  await expect(diff(passing, failing, {})).rejects.toThrow("report.json was altered");
});

describe("a signed merge", () => {
  async function shardsSignedBy(...signers: (Signer | undefined)[]) {
    const folders = signers.map(() => scratch());
    for (const [index, folder] of folders.entries()) {
      const report = reportOf({ selection: { shard: { index: index + 1, count: signers.length } } });
      await writeReports(folder, report, { scenario: scenarioTrace(), failures: {} }, signers[index]);
    }
    return folders;
  }

  test("of unsigned shards says so, and verify with no key says that it checked no signature", async () => {
    const [{ keyFile, publicFile }, out] = [keyPair(), scratch()];
    expect(await merge(await shardsSignedBy(undefined, undefined), { out, sign: keyFile })).toBe(0);
    expect(await verify(out, { key: publicFile })).toBe(0);
    expect(output).toMatch(/Statement PASSED.*\nMerged +from 2 shards, consistent but not signed/);
    expect(await verify(out)).toBe(0);
    expect(output).toContain("Its signature was not checked");
  });

  test("checks the shards' signatures, with --key or else with its own", async () => {
    const [ours, theirs, out] = [keyPair(), keyPair(), scratch()];
    const sign = ours.keyFile;
    const refused = async (cause: string, signers: (Signer | undefined)[], key?: string) => {
      await expect(merge(await shardsSignedBy(...signers), { out, sign, key })).rejects.toThrow(cause);
      expect(existsSync(join(out, "attestation.json"))).toBe(false);
    };
    expect(await merge(await shardsSignedBy(theirs, theirs), { out, sign, key: theirs.publicFile })).toBe(0);
    expect(await verify(out, { key: ours.publicFile })).toBe(0);
    expect(output).toContain("from 2 shards, each with a valid signature");
    await refused("no valid signature", [ours, theirs]);
    await refused("attestation.json is missing", [ours, undefined]);
    await refused("attestation.json is missing", [undefined, undefined], ours.publicFile);
  });
});
