import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BAILED } from "../spec/judges/verdict.ts";
import type { Report } from "../spec/schemas/report.ts";
import { parseBaseline, readBaseline } from "./baseline.ts";
import { EMPTY_BASELINE, updateBaseline } from "./baseline-update.ts";
import { renderReport } from "./terminal.ts";
import { checks, failure, HOSTILE, reportOf, scratch } from "./testing/runs.ts";

function read(content: string | Buffer) {
  const path = join(scratch(), "baseline.yaml");
  writeFileSync(path, content);
  return readBaseline(path);
}

const CLEAN = `schema_version: 1
waivers:
  read.pin: 計画中, запланировано, مخطط
  lease.lasts:
    reason: clock drift
    intermittent: true
`;

test.each([
  ["nothing odd", CLEAN],
  ["CR LF", CLEAN.replaceAll("\n", "\r\n")],
  ["a byte-order mark", `\ufeff${CLEAN}`],
  ["comments and blank lines", `# ours\n\n${CLEAN.replaceAll("\n", " # why\n\n")}`],
  ["stray spaces", CLEAN.replaceAll(":", " :  ").replaceAll("\n", " \t\n")],
  ["no-break spaces", CLEAN.replaceAll(" ", "\u00a0")],
  ["CR alone", CLEAN.replaceAll("\n", "\r")],
  ["a document marker and no last line feed", `---\n${CLEAN.trimEnd()}`],
  ["another spelling of true", CLEAN.replace("true", "Yes")],
])("a baseline with %s reads the same", async (_what, text) => {
  expect(await read(text)).toEqual([
    { id: "read.pin", reason: "計画中, запланировано, مخطط", intermittent: false },
    { id: "lease.lasts", reason: "clock drift", intermittent: true },
  ]);
});

test.each(["", "# none yet\n", "waivers:\n", "waivers: {}\n", "waivers: []\n"])("%j waives nothing", async (text) => {
  expect(await read(text)).toEqual([]);
});

test.each([
  ["waivers:\n  read.pin:\n", "read.pin: reason: every waiver needs a reason"],
  ["waivers:\n  read.pin: a\n  read.pin: b\n", "unique at line 3"],
  ["waivers:\n\tread.pin: a\n", "Tabs are not allowed"],
  ["waivers:\n  - read.pin\n", "expected a mapping from requirement ids to reasons"],
  ["read.pin: a\n", 'Unrecognized key: "read.pin"'],
  [CLEAN.replace("intermittent", "intermitent"), 'Unrecognized key: "intermitent"'],
  [CLEAN.replace("true", "often"), "expected true or false"],
  [CLEAN.replace("version: 1", "version: 3"), "schema_version: expected 1 or 2"],
  [Buffer.from(`\ufeff${CLEAN}`, "utf16le"), "utf-8"],
  ["#".repeat(2 ** 20 + 1), "larger than 1 MiB"],
])("a mistake is refused by name (%#)", async (content, cause) => {
  await expect(read(content)).rejects.toThrow(cause);
});

describe("a baseline written from a report", () => {
  const update = async (text: string, report: Report) => updateBaseline(await parseBaseline(text), report);

  test("waives its failed and untested musts, so that the same run is accepted", async () => {
    const seen = {
      failures: [failure("read.pin", { message: HOSTILE }), failure("pass.memory")],
      checks: checks({ "recheck.close": { state: "unverified", reason: "no hold" } }),
    };
    const { text, added } = await update(EMPTY_BASELINE, reportOf(seen));
    const waivers = await read(text);
    expect(waivers).toEqual(added);
    expect(waivers.map(({ id }) => id)).toEqual(["read.pin", "recheck.close"]);
    expect(reportOf({ ...seen, waivers }).verdict).toBe("accepted");
  });

  test("keeps reasons, comments and intermittent waivers, and drops stale and unknown ones", async () => {
    const before = `# ours\n${CLEAN.replace("مخطط", "مخطط # see the tracker")}`;
    const report = reportOf({ failures: [failure("read.pin"), failure("open.pins")] });
    const { text } = await update(`${before}  read.at-end: fixed since\n  read.typo: unknown\n`, report);
    expect(text).toBe(`${before}\n  open.pins:\n    reason: "Found: a read succeeded"\n`);
  });

  test("drops nothing for what only a part of a run passed", async () => {
    expect((await update(CLEAN, reportOf({ selection: { only: ["read.pin"] } }))).text).toBe(CLEAN);
  });
});

describe("a baseline by cause", () => {
  const found = (requirement: string, kind: string, broader?: string[]) => ({
    requirement,
    kind,
    message: kind,
    broader,
  });
  const runOf = (...findings: ReturnType<typeof found>[]) => ({
    findings,
    failures: findings.map(({ requirement, kind }) => failure(requirement, { kind, actual: "ok" })),
  });
  const root = found("integrity.outside-range", "read_range → ok");
  const follower = found("read.at-end", "read_range → ok", [root.requirement]);
  const other = found("close.result", "a");
  const update = async (text: string, seen: object) => updateBaseline(await parseBaseline(text), reportOf(seen));

  test("puts what follows from a cause under it, also when that is found later", async () => {
    const first = await update("", runOf(root, other));
    const stopped = { state: "unverified", reason: "its cases stop at the failure of read.at-end" } as const;
    const { text } = await update(first.text, {
      ...runOf(root, follower, other),
      checks: checks({ "open.pins": stopped }),
    });
    const summary = "read_range succeeded, where it had to fail with integrity_failed";
    expect((await read(text)).map(({ id, reason }) => [id, reason])).toEqual([
      ["integrity.outside-range", `Found: ${summary}`],
      ["read.at-end", `Follows from integrity.outside-range: ${summary}`],
      ["open.pins", `Untested: ${stopped.reason}`],
      ["close.result", "Found: a read succeeded"],
    ]);
    expect(text.split("\n\n")).toHaveLength(2);
  });

  test("waives the same findings when they are grouped otherwise, and no further consequence", async () => {
    const { text } = await update(EMPTY_BASELINE, runOf(root, follower));
    const waivers = await read(text);
    const regrouped = runOf({ ...root, broader: [follower.requirement] }, { ...follower, broader: undefined });
    expect(reportOf({ ...regrouped, waivers }).verdict).toBe("accepted");
    expect((await update(text, regrouped)).text).toBe(text);
    const further = runOf(root, follower, { ...other, broader: [root.requirement] });
    expect(reportOf({ ...further, waivers }).verdict).toBe("failed");
  });

  test.each([
    ["a list", "\n    reason: ours # 1\n    findings: # 2\n      # 3\n      - old # 4", "ours"],
    ["one kind", " # 1\n    # 2\n    reason: ours # 3\n    findings: old # 4", "ours"],
    ["what was untested", "\n    reason: ours # 1\n    # 2\n    findings:\n      # 3\n      - untested # 4", "ours"],
    ["a reason that began as ours", ' "Untested: see # 1, # 2, # 3" # 4', "Found: a read succeeded"],
  ])("keeps every comment and reason as it adds a finding to %s", async (_what, entry, reason) => {
    const { text } = await update(`waivers:\n  close.result:${entry}\n`, runOf(other));
    expect(text.match(/# \d/g)?.sort()).toEqual(["# 1", "# 2", "# 3", "# 4"]);
    expect(await read(text)).toMatchObject([{ reason, findings: expect.arrayContaining(["a"]) }]);
  });

  test("changes no waiver through a YAML alias, and names the comments that it removes", async () => {
    const before = `waivers:
  close.result: &shared { reason: ours, findings: [old] }
  # mended since
  open.pins: &why one ticket
  read.at-end: *shared
  read.pin: *why
`;
    const seen = runOf(other, found("read.at-end", "old"), found("read.pin", "b"));
    const { text, removedComments } = await update(before, seen);
    expect((await read(text)).map(({ reason, findings }) => [reason, findings])).toEqual([
      ["ours", ["old", "a"]],
      ["ours", ["old"]],
      ["one ticket", ["b"]],
    ]);
    expect(removedComments).toEqual([" mended since"]);
  });

  test.each([
    ["--only", { selection: { only: ["close.result"] } }],
    ["--bail", { checks: checks({ "open.pins": { state: "unverified", reason: BAILED } }) }],
  ])("takes from a run under %s no reason to narrow, add or remove a waiver", async (_flag, part) => {
    const before = "schema_version: 1\nwaivers:\n  close.result: ours\n  read.pin: ours\n";
    expect((await update(before, { ...runOf(other), ...part })).text).toBe(before);
  });
});

describe("a waiver covers the findings that it was written for", () => {
  const failing = (...kinds: string[]) => ({
    failures: [failure("read.pin", { kind: kinds[0] })],
    findings: kinds.map((kind) => ({ requirement: "read.pin", kind, message: kind })),
  });
  const untested = { checks: checks({ "read.pin": { state: "unverified", reason: "no hold" } }) };
  const writtenFor = async (seen: object, text = EMPTY_BASELINE) =>
    updateBaseline(await parseBaseline(text), reportOf(seen)).text;

  test.each([
    ["the same failure", failing("a", "b"), failing("b"), "accepted"],
    ["a second kind of failure", failing("a"), failing("a", "b"), "failed"],
    ["a failure of what was untested", untested, failing("a"), "failed"],
    ["no test of what failed", failing("a"), untested, "incomplete"],
  ])("and then meets %s", async (_what, before, after, verdict) => {
    expect(reportOf({ ...after, waivers: await read(await writtenFor(before)) }).verdict).toBe(verdict);
  });

  test("and an update adds to them, with the reason and its comment kept", async () => {
    const text = await writtenFor(
      failing("b"),
      await writtenFor(failing("a"), "waivers:\n  read.pin: planned # soon\n"),
    );
    expect(await read(text)).toEqual([
      { id: "read.pin", reason: "planned", intermittent: false, findings: ["a", "b"] },
    ]);
    expect(text).toContain("# soon");
  });

  test("and one of version 1 hides any failure, and says so, unless it was for an untested requirement", async () => {
    const under = async (reason: string) =>
      reportOf({ ...failing("a", "b"), waivers: await read(`schema_version: 1\nwaivers:\n  read.pin: "${reason}"\n`) });
    const output = renderReport(await under("planned"), { color: false, directory: "." });
    expect(output).toMatch(/Hides: a; b\. It names no findings.*\naccepted/s);
    expect((await under("Untested: no hold")).verdict).toBe("failed");
  });
});
