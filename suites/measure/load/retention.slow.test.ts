import { expect, test } from "vitest";
import { runScript } from "../bench/testing/script.ts";

test.for([
  ["collector-takes-what-a-live-lease-holds", "where ok was due"],
  ["killed-retain-stays-for-ever", "Bytes are left"],
])("the retention part fails on %s", async ([mutant, breach]) => {
  const { code, log } = await runScript(
    "measure/load/main.js",
    ["--only", "retention", "--retention-seconds", "2"],
    mutant,
  );
  expect(log).toMatch(new RegExp(`BREACH  retention: .*${breach}`));
  expect(code).toBe(1);
});
