import { expect, test } from "vitest";
import type { Observations } from "../spec/schemas/report.ts";
import { mergeShards, type Shard } from "./merge.ts";
import { checks, failure, reportOf, scenarioTrace, waiver } from "./testing/runs.ts";

function shard(index: number, changes: Partial<Observations> = {}): Shard {
  const own = checks().map((check, position) =>
    position % 2 === index - 1 ? check : { ...check, state: "left_out" as const, cases: 0, duration_ms: 0 },
  );
  const report = reportOf({ checks: own, selection: { shard: { index, count: 2 } }, ...changes });
  return { name: `shard-${index}`, report, traces: { failures: {} } };
}

test("all shards, in any order, give what one run gives", () => {
  const [first, second] = [shard(1), shard(2)];
  second.traces.scenario = scenarioTrace();
  const { report, traces } = mergeShards([second, first]);
  expect([first.report.verdict, second.report.verdict, report.verdict]).toEqual(["accepted", "accepted", "qualified"]);
  expect(report).toEqual(reportOf({ inputs: { size: { tiny: 6, large: 2 } } }));
  expect(traces.scenario).toBe(second.traces.scenario);
});

test("a failure in any shard fails the whole, and keeps its trace", () => {
  const failed = shard(2, { failures: [failure("read.pin")] });
  failed.traces.failures["read.pin"] = scenarioTrace();
  const { report, traces } = mergeShards([shard(1), failed]);
  expect([report.verdict, traces.failures]).toEqual(["failed", failed.traces.failures]);
  expect(mergeShards([shard(1), failed], [waiver("read.pin")]).report.verdict).toBe("accepted");
});

test("a stale waiver, which no shard can see, fails the whole", () => {
  const waivers = [waiver("read.pin")];
  expect(mergeShards([shard(1, { waivers }), shard(2, { waivers })]).report.problems).toEqual([
    expect.stringContaining("stale"),
  ]);
});

test("checks that no shard ran leave the whole incomplete", () => {
  const idle = shard(2, { checks: shard(1).report.checks });
  expect(mergeShards([shard(1), idle]).report.verdict).toBe("incomplete");
});

const { suite, target } = reportOf();
const share = { covered: 1, total: 1 };
const code_coverage = { lines: share, branches: share, files: [], thresholds: { lines: 90, branches: 0 } };

test.each<[Shard[], string]>([
  [[], "Shard 2/2 is missing"],
  [[shard(1), shard(2)], "Shard 1/2 is repeated"],
  [[shard(2, { seed: 8 })], "the seed is 7 in shard-1, and 8 in shard-2"],
  [[shard(2, { effort: 2 })], "the effort is"],
  [[shard(2, { suite: { ...suite, version: "9.0.0" } })], "the suite is"],
  [[shard(2, { target: { ...target, commit: "def" } })], "the target is"],
  [[shard(2, { profiles: ["reads"] })], "profiles is"],
  [[shard(2, { waivers: [waiver("read.pin")] })], "the baseline is"],
  [[shard(2, { selection: { shard: { index: 2, count: 3 } } })], "the number of shards is"],
  [[shard(2, { selection: { shard: { index: 2, count: 2 }, only: ["read.pin"] } })], "--only"],
  [[shard(2, { selection: {} })], "shard-2 is not a shard"],
  [[shard(2, { code_coverage })], "code coverage is not merged"],
])("shards that are not one whole run are refused (%#)", (others, cause) => {
  expect(() => mergeShards([shard(1), ...others])).toThrow(cause);
});
