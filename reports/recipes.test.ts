import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { findProgram } from "../fixtures/testing/programs.ts";
import { packageFile } from "../spec/installation.ts";

const actionlint = findProgram("actionlint");
const blocks = [...readFileSync(packageFile("docs/ci.md"), "utf8").matchAll(/```yaml\n(.*?)```/gs)].map(
  ([, text]) => text,
);

test.skipIf(!actionlint)("the GitHub recipes in docs/ci.md pass actionlint", () => {
  const workflows = blocks.filter((text) => text.includes("runs-on:"));
  expect(workflows.length).toBeGreaterThan(0);
  for (const input of workflows) {
    const { status, stdout } = spawnSync(actionlint, ["-"], { input, encoding: "utf8" });
    expect([status, stdout]).toEqual([0, ""]);
  }
});
