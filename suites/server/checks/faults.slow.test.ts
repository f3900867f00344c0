import { expect, test } from "vitest";
import { MUTANTS } from "../../../fixtures/mutants/index.ts";
import { changed, run } from "../../testing/command.ts";

// One broken server for each topic. `npm run mutants` tries them all.
test.each([
  ["contents that break text handling", "bytes-pass-through-utf8"],
  ["concurrent ranges", "one-scratch-buffer"],
  ["recreated controllers", "closes-in-memory-only"],
  ["damage", "verified-by-size-and-mtime"],
  ["another owner", "lease-usable-by-other-principal"],
  ["revocation during a read", "no-recheck-of-grant"],
  ["the ledger", "stored-events-unscoped"],
])("%s: %s fails its requirement", async (_topic, name) => {
  const { breaks } = MUTANTS.find((mutant) => mutant.name === name);
  const { code, statusOf } = await run(["--only", breaks, "--effort", "0.2", "--no-shrink", "--", ...changed(name)]);
  expect([code, statusOf(breaks)]).toEqual([1, "fail"]);
});

test("the fixed scenario fails on a server that keeps a position for each lease", async () => {
  const { report } = await run([
    "--only",
    "fixed-scenario",
    "--effort",
    "0.01",
    "--no-shrink",
    "--",
    ...changed("position-kept-per-lease"),
  ]);
  expect(report.checks.find(({ id }) => id === "fixed-scenario")).toMatchObject({
    cases: 1,
    state: "unverified",
    reason: expect.stringContaining("read.any-order"),
  });
});
