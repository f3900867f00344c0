import { describe, expect, test } from "vitest";
import { check, checks, failure, reportOf, waiver } from "../../reports/testing/runs.ts";
import type { Observations } from "../schemas/report.ts";
import { conclude, EXIT_CODES } from "./verdict.ts";

const [MUST, SHOULD] = ["read.at-end", "pass.memory"];
const unverified = (id: string) => checks({ [id]: { state: "unverified", reason: "no hold" } });
const leftOut = checks({ [MUST]: { state: "left_out" } });
const extra = (changes: object) => [...checks(), check("extra", { covers: [MUST], ...changes })];
const shard = { shard: { index: 1, count: 2 } };

describe("the status of a must, and the verdict", () => {
  test.each<[string, Partial<Observations>, string, string]>([
    ["all pass", {}, "pass", "qualified"],
    ["it fails", { failures: [failure(MUST)] }, "fail", "failed"],
    ["a should fails", { failures: [failure(SHOULD)] }, "pass", "qualified"],
    ["a should is untested", { checks: unverified(SHOULD) }, "pass", "qualified"],
    ["its check is unverified", { checks: unverified(MUST) }, "untested", "incomplete"],
    ["one of its two checks is unverified", { checks: extra({ state: "unverified" }) }, "untested", "incomplete"],
    [
      "a supplementary check is unverified",
      { checks: extra({ state: "unverified", supplementary: true }) },
      "pass",
      "qualified",
    ],
    [
      "only a supplementary check covers it",
      { checks: checks({ [MUST]: { supplementary: true } }) },
      "untested",
      "incomplete",
    ],
    ["no check covers it", { checks: checks({ [MUST]: { covers: [] } }) }, "untested", "incomplete"],
    ["the driver meets it", { uncredited: { [MUST]: "by the driver" } }, "untested", "incomplete"],
    ["it does not apply", { checks: checks({ [MUST]: { state: "not_applicable" } }) }, "not_applicable", "qualified"],
    [
      "it is untested and another fails",
      { checks: unverified(MUST), failures: [failure("read.pin")] },
      "untested",
      "failed",
    ],
    ["another shard has it", { checks: leftOut, selection: shard }, "untested", "accepted"],
    ["this shard has it", { selection: shard }, "pass", "accepted"],
    ["--only leaves it out", { selection: { only: ["read.pin"] } }, "untested", "accepted"],
    ["its failure is waived", { failures: [failure(MUST)], waivers: [waiver(MUST)] }, "waived", "accepted"],
    ["it is untested and waived", { checks: unverified(MUST), waivers: [waiver(MUST)] }, "waived", "accepted"],
    [
      "it is left out and waived",
      { checks: leftOut, selection: shard, waivers: [waiver(MUST)] },
      "untested",
      "accepted",
    ],
    ["its waiver is stale", { waivers: [waiver(MUST)] }, "pass", "failed"],
    ["its waiver is intermittent", { waivers: [waiver(MUST, true)] }, "pass", "qualified"],
    ["it is waived and passes in a shard", { waivers: [waiver(MUST)], selection: shard }, "pass", "accepted"],
    ["an unknown id is waived", { waivers: [waiver("read.nothing")], selection: shard }, "pass", "failed"],
  ])("when %s", (_when, seen, status, verdict) => {
    const report = reportOf(seen);
    expect([report.requirements.find(({ id }) => id === MUST)?.status, report.verdict]).toEqual([status, verdict]);
  });
});

test("a profile that is not claimed does not apply", () => {
  const report = reportOf({ profiles: ["reads"], checks: unverified("ledger.cursors") });
  expect(report.verdict).toBe("qualified");
  expect(report.requirements.find(({ id }) => id === "ledger.cursors")?.status).toBe("not_applicable");
});

test("a client's report has the client's requirements, and a server's has the others", () => {
  const ofClient = (seen: Partial<Observations>) =>
    new Set(reportOf(seen).requirements.map(({ id }) => id.startsWith("client.")));
  expect(ofClient({ profiles: ["client"] })).toEqual(new Set([true]));
  expect(ofClient({})).toEqual(new Set([false]));
});

test.each([
  [95, 90, "qualified"],
  [94, 90, "failed"],
  [95, 89, "failed"],
])("%i lines and %i branches of 100, against 95 and 90, is %s", (lines, branches, verdict) => {
  const shares = { lines: { covered: lines, total: 100 }, branches: { covered: branches, total: 100 } };
  const code_coverage = { ...shares, files: [], thresholds: { lines: 95, branches: 90 } };
  expect(reportOf({ code_coverage }).verdict).toBe(verdict);
});

test("a report's own conclusions play no part in concluding it again", () => {
  const report = reportOf({ failures: [failure(MUST)] });
  expect(conclude({ ...report, verdict: "qualified", requirements: [] } as Observations)).toEqual(report);
});

test("the exit codes are those of the command line's contract", () => {
  expect(EXIT_CODES).toEqual({ qualified: 0, accepted: 0, failed: 1, incomplete: 3 });
});
