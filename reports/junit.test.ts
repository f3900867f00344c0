import { expect, test } from "vitest";
import { renderJUnit } from "./junit.ts";
import { oneCause } from "./testing/runs.ts";

test("the cause is the first test case, and what follows from it is red and says so", () => {
  const cases = [
    ...renderJUnit(oneCause()).matchAll(/<testcase .*? name="(.*?)"\/?>\s*(?:<(failure|error) message="(.*?)")?/g),
  ];
  const red = cases.map((it) => it.slice(1)).filter(([, kind]) => kind);
  expect(cases[0]?.[1]).toBe("integrity.every-read");
  expect(red).toEqual([
    ["integrity.every-read", "failure", "read_range succeeded, where it had to fail with integrity_failed"],
    ["integrity.fresh-pass", "failure", expect.stringMatching(/^follows from integrity.every-read: read_range/)],
    ["integrity.length", "error", expect.stringContaining("stop at the failure of integrity.every-read")],
  ]);
});
