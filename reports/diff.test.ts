import { marked } from "marked";
import { expect, test } from "vitest";
import { BAILED } from "../spec/judges/verdict.ts";
import { REQUIREMENTS } from "../spec/requirements.ts";
import type { Observations, Report } from "../spec/schemas/report.ts";
import { type ChangedCause, compareRuns } from "./diff.ts";
import { outlineDiff } from "./diff-outline.ts";
import { renderDiff, renderDiffMarkdown } from "./diff-render.ts";
import { check, checks, failure, HOSTILE, hostileRun, reportOf, waiver } from "./testing/runs.ts";

type Seen = Partial<Observations>;

const ID = "ledger.cursors";
const failing = (kinds: string[], id = ID, by = id) => ({
  failures: [failure(id, { kind: kinds[0], check: by })],
  findings: kinds.map((kind) => ({ requirement: id, kind, message: kind })),
});
const withoutKinds = { failures: [failure(ID)] };
const untested = (id = ID, reason = "no hold") => ({ checks: checks({ [id]: { state: "unverified", reason } }) });
const explorer = (state: "verified" | "left_out") => ({
  checks: [...checks(), check("explorer", { covers: [], supplementary: true, state })],
});
const allBut = (id: string) => ({ selection: { only: REQUIREMENTS.map((it) => it.id).filter((it) => it !== id) } });

/** Such as "worse: +b -a ?ledger.cursors" for what is new, mended and no longer tested. */
function inShort(before: Report, after: Report): string {
  const { isWorse, newlyFailing, mended, gaps } = compareRuns(before, after);
  const kinds = (sign: string, causes: ChangedCause[]) =>
    causes.flatMap(({ changes }) => changes.flatMap(({ findings }) => findings.map(({ kind = "any" }) => sign + kind)));
  const parts = [...kinds("+", newlyFailing), ...kinds("-", mended), ...gaps.map(({ id }) => `?${id}`)];
  return [isWorse ? "worse:" : "no worse:", ...parts].join(" ");
}

test.each<[string, Seen, Seen, string]>([
  ["the same finding on another seed and check", failing(["a"]), { ...failing(["a"], ID, "x"), seed: 9 }, "no worse:"],
  ["a new failure", {}, failing(["a"]), "worse: +a"],
  ["a new kind of failure", failing(["a"]), failing(["a", "b"]), "worse: +b"],
  ["one kind for another", failing(["a"]), failing(["b"]), "worse: +b -a"],
  ["a new failed should", {}, failing(["a"], "pass.memory"), "worse: +a"],
  ["a new failure under a waiver", {}, { ...failing(["a"]), waivers: [waiver(ID)] }, "worse: +a"],
  ["a new waiver", failing(["a"]), { ...failing(["a"]), waivers: [waiver(ID)] }, "no worse:"],
  ["a failure of what was untested", untested(), failing(["a"]), "worse: +a"],
  ["a mended failure", failing(["a", "b"]), {}, "no worse: -a -b"],
  ["a failure that is mended under --only", failing(["a"]), allBut("pass.memory"), "no worse: -a ?pass.memory"],
  ["a must that could not be tested", {}, untested(), `worse: ?${ID}`],
  ["such a must under a waiver", {}, { ...untested(), waivers: [waiver(ID)] }, `worse: ?${ID}`],
  ["a must that stays untested", untested(), untested(ID, "another reason"), "no worse:"],
  ["a should that could not be tested", {}, untested("pass.memory"), "no worse: ?pass.memory"],
  ["a failure that --only left out", failing(["a"]), allBut(ID), `worse: ?${ID}`],
  ["a failure that --bail never reached", failing(["a"]), untested(ID, BAILED), `worse: ?${ID}`],
  [
    "a further kind that --bail never reached",
    failing(["a", "b"]),
    { ...failing(["a"]), ...untested("pass.memory", BAILED) },
    `no worse: ?pass.memory ?${ID}`,
  ],
  [
    "a failure whose check is in another shard",
    { ...failing(["a", "b"], ID, "explorer"), ...explorer("verified") },
    { ...explorer("left_out"), selection: { shard: { index: 1, count: 2 } } },
    `no worse: ?${ID}`,
  ],
  [
    "a failure in a profile that was dropped",
    { ...failing(["a"], "power.state"), profiles: ["reads", "power"] },
    { profiles: ["reads"] },
    "no worse: ?power.state ?power.events",
  ],
  ["kinds where version 1 names none", withoutKinds, failing(["a", "b"]), "no worse:"],
  ["no kinds where they were named", failing(["a", "b"]), withoutKinds, "no worse:"],
  ["a mended failure of version 1", withoutKinds, {}, "no worse: -any"],
])("the difference with %s", (_what, before, after, expected) => {
  expect(inShort(reportOf(before), reportOf(after))).toBe(expected);
});

test("a must that the old spec lacks gates if it is untested, and not if both runs left it out", () => {
  const { requirements, ...rest } = reportOf();
  const older = { ...rest, requirements: requirements.filter(({ id }) => id !== ID) };
  expect([reportOf(), reportOf(untested()), reportOf(allBut(ID))].map((after) => inShort(older, after))).toEqual([
    "no worse:",
    `worse: ?${ID}`,
    "no worse:",
  ]);
});

test("runs of two suites, and a failure that only a later spec has, are refused", () => {
  expect(() => compareRuns(reportOf(), reportOf({ profiles: ["http"] }))).toThrow("new one of `rangecheck http`");
  const later = reportOf(failing(["a"]));
  for (const requirement of later.requirements) if (requirement.id === ID) requirement.id = "ledger.later";
  expect(() => compareRuns(reportOf(), later)).toThrow("ledger.later, which this rangecheck does not know");
});

test("new findings stand under their cause, which is named also where it is not new", () => {
  const [root, follower] = [failing(["a"], "wire.base64"), failing(["b"], "read.bytes")];
  const both = {
    failures: [...follower.failures, ...root.failures],
    findings: [...follower.findings, ...root.findings],
  };
  const shown = (before: Seen) => renderDiff(outlineDiff(compareRuns(reportOf(before), reportOf(both))), false);
  expect(shown({})).toMatch(/^Newly failing\n {2}wire.base64 \(must\).* {4}Also read.bytes \(must\): b\n {4}Replay: /s);
  expect(shown({})).toMatch(/\nworse: new findings in 2 requirements, from 1 cause$/);
  expect(shown(root)).toContain("  read.bytes (must): b\n    Follows from: wire.base64\n");
});

test("a target's text stays text", () => {
  const outline = outlineDiff(compareRuns(reportOf(), hostileRun().report));
  const [terminal, markdown] = [renderDiff(outline, false), renderDiffMarkdown(outline)];
  for (const text of [terminal, markdown]) {
    expect(text).toContain(HOSTILE.slice(0, 20));
    expect(text).not.toMatch(/^\s*::|##\[|[^\P{Cc}\n]/mu);
  }
  expect(marked.parse(markdown)).not.toMatch(/<(img|a|h1|!--)/);
});

test("the Markdown fits in a comment on GitHub when all fails", () => {
  const long = "x".repeat(5_000);
  const failures = REQUIREMENTS.map(({ id }) => failure(id, { message: long, expected: long, actual: long }));
  const markdown = renderDiffMarkdown(outlineDiff(compareRuns(reportOf(), reportOf({ failures }))));
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown).toMatch(/The terminal shows \d+ more lines/);
});
