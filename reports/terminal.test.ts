import { stripVTControlCharacters } from "node:util";
import { expect, test, vi } from "vitest";
import type { Observations } from "../spec/schemas/report.ts";
import { createProgress } from "./progress.ts";
import { renderReport } from "./terminal.ts";
import { check, checks, failure, HOSTILE, hostileRun, reportOf, waiver } from "./testing/runs.ts";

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
  const text = renderReport(
    reportOf({ failures: [failure("read.pin", { exchanges: [exchange, exchange] })] }),
    options,
  );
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

function progressOutput(isTTY: boolean): string {
  let output = "";
  const progress = createProgress({ isTTY, columns: 80, write: (text: string) => (output += text) } as never, 2);
  progress.caseDone();
  progress.checkDone(check("first"), "FAIL");
  progress.checkDone(check("second", { state: "unverified", reason: HOSTILE }));
  progress.stop();
  return output;
}

test("a target's text neither controls the terminal nor commands a CI runner", () => {
  for (const text of [renderReport(hostileRun().report, options), progressOutput(false)]) {
    expect(text).toContain("\\x1b[2J");
    expect(text).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]|^\s*::|##\[/mu);
  }
});

test("progress is plain lines in a log, and one redrawn line on a terminal", () => {
  vi.stubEnv("TERM", "xterm");
  expect(progressOutput(false)).toMatch(/^\[1\/2\] FAIL +first \(2 cases, 5 ms\)\n\[2\/2\] untested second .*\n$/);
  const live = progressOutput(true);
  expect(live).toContain("2/2 checks, 1 case");
  expect(live.match(/.*\n/g)).toEqual([expect.stringContaining("FAIL")]);
  expect(live.endsWith("\r\x1b[2K")).toBe(true);
});

test("what the environment did not allow is said, and what was tried is not", () => {
  const seen = checks({
    "durable.leases": { tries: "reads that fail", state: "not_applicable", reason: "strace is not on PATH" },
    "durable.events": { tries: "a step of the clock" },
  });
  const text = renderReport(reportOf({ checks: seen }), options);
  expect(text).toContain("Not tried\n  reads that fail: strace is not on PATH\n\n");
});
