import { stripVTControlCharacters } from "node:util";
import { expect, test, vi } from "vitest";
import type { Observations } from "../spec/schemas/report.ts";
import { stoppedAt } from "./outline.ts";
import { createProgress } from "./progress.ts";
import { renderReport } from "./terminal.ts";
import { check, checks, failure, HOSTILE, hostileRun, oneCause, reportOf, waiver } from "./testing/runs.ts";

const options = { color: false, directory: "out" };
const noHold = { state: "unverified", reason: "declare hold" } as const;

test.each<[Partial<Observations>, string]>([
  [{}, "qualified (reads, ledger, crash): every must that applies was tested and passed"],
  [{ profiles: ["client"] }, "qualified (client): every must that applies was tested and passed"],
  [{ failures: [failure("read.pin")] }, "failed (reads, ledger, crash): 1 must failed"],
  [{ waivers: [waiver("read.pin")] }, "failed (reads, ledger, crash): the run has 1 problem"],
  [
    { checks: checks({ "read.pin": noHold }) },
    "incomplete (reads, ledger, crash): nothing failed, but 1 must could not be tested",
  ],
  [
    { failures: [failure("read.pin")], waivers: [waiver("read.pin")] },
    "accepted (reads, ledger, crash): nothing is wrong but for 1 waived requirement",
  ],
])("the last line gives the verdict, the profiles and why (%#)", (seen, line) => {
  expect(renderReport(reportOf(seen), options).split("\n").at(-1)).toBe(line);
});

test("a failure is told in full", () => {
  const report = reportOf({ failures: [failure("target.responsive", { log: "panic\nat main\n" })] });
  expect(renderReport(report, options)).toContain(`FAIL target.responsive (must)
  ${report.requirements[0]?.text}

  Found      a read succeeded
  Expected   integrity_failed
  Actual     a success
  Check      target.responsive, shrunk 3 times
  Steps      1. retain 9 bytes
             2. read 1 byte at 0
  Exchanges  → POST /v1/tools/read_range
             ← 200 {}
  Log        panic
             at main
  Replay     rangecheck run --replay replays/target.responsive.json`);
});

test("ids are cut short in all exchanges but the last", () => {
  const exchange = { request: '{"lease_id":"a41b96b7-f1f0-4658-ba26-08c3ec24f29b"}', response: "200" };
  const text = renderReport(reportOf({ failures: [failure("read.pin", { exchanges: [exchange, exchange] })] }), {
    ...options,
    verbose: true,
  });
  expect(text.match(/(?<=→ ).*/g)).toEqual(['{"lease_id":"a41b…f29b"}', exchange.request]);
});

test("failed shoulds stand apart, and untested musts are grouped by reason", () => {
  const seen = {
    failures: [failure("pass.memory")],
    checks: checks({ "recheck.close": noHold, "recheck.grant": noHold }),
  };
  const text = renderReport(reportOf(seen), options);
  expect(text).toContain("WARN pass.memory (should)");
  expect(text).not.toContain("FAIL");
  expect(text).toContain("UNTESTED 2 musts\n  declare hold\n  recheck.close, recheck.grant");
});

test("colour adds nothing but colour", () => {
  const { report } = hostileRun();
  const colored = renderReport(report, { ...options, color: true });
  expect(colored).toContain("\x1b[31m");
  expect(stripVTControlCharacters(colored)).toBe(renderReport(report, options));
});

function progressOutput({ isTTY = false, verbose = false, ms = 0 }): string {
  vi.useFakeTimers();
  vi.stubEnv("TERM", "xterm");
  let output = "";
  const stream = { isTTY, columns: 80, write: (text: string) => (output += text) };
  const progress = createProgress(stream as never, 3, verbose);
  progress.caseDone();
  progress.checkDone(check("first"), "FAIL");
  progress.checkDone(check("second", { state: "unverified", reason: HOSTILE }));
  vi.advanceTimersByTime(ms);
  progress.stop();
  vi.useRealTimers();
  return output;
}

test("a target's text neither controls the terminal nor commands a CI runner", () => {
  for (const text of [renderReport(hostileRun().report, options), progressOutput({ verbose: true })]) {
    expect(text).toContain("\\x1b[2J");
    expect(text).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]|^\s*::|##\[/mu);
  }
});

test("progress is a sign of life in a log, one redrawn line on a terminal, and a line for each check on request", () => {
  expect(progressOutput({ ms: 9_000 }).trim()).toBe("");
  expect(progressOutput({ ms: 15_000 }).trim()).toBe("2/3 checks (1 failing), 1 case, 10.0 s");
  expect(progressOutput({ isTTY: true, ms: 100 })).toMatch(/^[^\n]*2\/3 checks \(1 failing\), 1 case[^\n]*\[2K\n$/);
  expect(progressOutput({ verbose: true })).toMatch(
    /^\[1\/3\] FAIL +first \(2 cases, 5 ms\)\n\[2\/3\] untested second /,
  );
});

test("the output begins with the cause and ends with it, and tells what follows from it only on request", () => {
  const text = renderReport(oneCause(), options);
  expect(text).toMatch(/^FAIL integrity.every-read \(must\)\n/);
  expect(text).toContain("  Also fails integrity.fresh-pass\n  Untested   integrity.length\n");
  expect(text).toContain("1. integrity.every-read (and 1 more): read_range succeeded, where it had to fail with");
  expect(text.match(/^(FAIL|UNTESTED)/gm)).toHaveLength(1);
  expect(renderReport(oneCause(), { ...options, verbose: true })).toContain("FAIL integrity.fresh-pass");
});

test("a must that a failed should blocks is still shown as untested", () => {
  const blocked = checks({ "read.pin": { state: "unverified", reason: stoppedAt("pass.memory") } });
  expect(renderReport(reportOf({ checks: blocked, failures: [failure("pass.memory")] }), options)).toContain(
    "UNTESTED",
  );
});

test("past three causes, each has its replay but not its steps", () => {
  const failures = ["read.pin", "open.pins", "page.query", "scope.lease"].map((id) => failure(id));
  const count = (label: RegExp, verbose: boolean) =>
    renderReport(reportOf({ failures }), { ...options, verbose }).match(label)?.length;
  expect([count(/^ +Steps/gm, false), count(/^ +Replay/gm, false), count(/^ +Steps/gm, true)]).toEqual([3, 4, 4]);
});

test("steps that repeat are folded, but not the wrong one or those just before it", () => {
  const steps = Array.from({ length: 11 }, (_, index) => `read at ${index} → ok`);
  const text = renderReport(reportOf({ failures: [failure("read.pin", { steps, wrong_step: 9 })] }), options);
  expect(text.replace(/\n +/g, "\n")).toContain(
    "1. read at 0 → ok\n(Steps 2 to 6 are like earlier ones)\n7. read at 6 → ok\n8. read at 7 → ok\n9. read at 8 → ok  ← wrong\n10. read",
  );
});

test("of two objects, only the fields that differ are told", () => {
  const [expected, actual] = ["a", "b"].map((code) => JSON.stringify({ cursor: 1, error: { code } }));
  const text = renderReport(reportOf({ failures: [failure("read.pin", { expected, actual })] }), options);
  expect(text).toContain('  Differs    error.code: expected "a", got "b"\n  Check');
});

test("what the environment did not allow is said, and what was tried is not", () => {
  const seen = checks({
    "durable.leases": { tries: "reads that fail", state: "not_applicable", reason: "strace is not on PATH" },
    "durable.events": { tries: "a step of the clock" },
  });
  const text = renderReport(reportOf({ checks: seen }), options);
  expect(text).toContain("Not tried\n  reads that fail: strace is not on PATH\n\n");
});
