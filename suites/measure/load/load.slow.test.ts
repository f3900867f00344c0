import { expect, test } from "vitest";
import { runScript } from "../bench/testing/script.ts";
import { judgeDescriptors, judgeMemory } from "./footprint.ts";

const BRIEF = ["--only", "steady", "--seconds", "1", "--callers", "8", "--streams", "3"];

test.concurrent.for([
  ["offset-echoed-but-ignored", "read.bytes: the bytes differ"],
  ["close-takes-effect-late", "close.ends-lease: read_range → ok"],
  ["events-saved-only-at-exit", "The ledger lacks the end of"],
  ["stream-begins-at-after", "A stream differs from the ledger"],
])("the load run fails on %s", async ([mutant, breach], { expect }) => {
  const { code, log } = await runScript("measure/load/main.js", BRIEF, mutant);
  expect(log).toContain(`BREACH  steady: ${breach}`);
  expect(code).toBe(1);
});

test("the load run fails on a server that refuses calls before its limit", async () => {
  const { code, log } = await runScript("measure/load/main.js", ["--only", "overload"], "calls-sometimes-unavailable");
  expect(log).toContain("BREACH  overload: The limit is not 4,096 calls");
  expect(code).toBe(1);
});

const lives = (...pairs: number[][]) =>
  pairs.map(([middle, end]) => ({
    middle: { memoryMib: middle, descriptors: middle },
    end: { memoryMib: end, descriptors: end },
  }));

test("memory may grow neither within a process's life nor from one process to the next", () => {
  expect(judgeMemory(lives([100, 110], [100, 110]), 1.25)).toContain("100 MiB");
  expect(() => judgeMemory(lives([100, 130], [100, 130]), 1.25)).toThrow("Memory grows");
  expect(() => judgeMemory(lives([100, 100], [130, 130]), 1.25)).toThrow("Memory grows");
});

test("descriptors may not run far past the connections", () => {
  expect(judgeDescriptors(lives([600, 640]), 600)).toContain("640");
  expect(() => judgeDescriptors(lives([600, 640], [600, 800]), 600)).toThrow("Descriptors leak");
});
