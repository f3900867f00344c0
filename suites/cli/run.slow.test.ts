import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratch } from "../../reports/testing/runs.ts";
import { packageFile } from "../../spec/installation.ts";
import { ProcessTree } from "../targets/process-tree.ts";
import { BIN, changed, execute, rangecheck, run } from "../testing/command.ts";

const unruly = (...args: string[]) => [process.execPath, packageFile("suites/testing/unruly-target.mjs"), ...args];
const script = (code: string) => [process.execPath, "-e", code];

describe("wrong usage is exit 2, with its cause", () => {
  test.each([
    [["--seed", "x"], "Expected a whole number"],
    [["--shard", "5/4"], "I from 1 to N"],
    [["--profile", "reeds"], "reads, ledger, crash"],
    [["--only", "no-such-thing"], "matches no requirement"],
    [["--only", "ledger.scope", "--profile", "reads"], "matches no requirement"],
    [["--url", "http://127.0.0.1:1"], "--control-url"],
    [["--replay", "none.json"], "Cannot read the replay file"],
    [["--", "no-such-program"], "could not be started"],
  ])("%j", async (args, cause) => {
    const { code, stderr } = await rangecheck(["run", ...args]);
    expect(code).toBe(2);
    expect(stderr).toContain(cause);
  });
});

describe("a target that cannot be attached is exit 2", () => {
  test("it exits, and its log is shown as text", async () => {
    const { code, stderr } = await rangecheck([
      "run",
      "--",
      ...script("console.error('no \\x1b[31mdatabase'); process.exit(3)"),
    ]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/exited with code 3 before it was ready.*no .*database/s);
    expect(stderr).not.toContain("\x1b");
  });

  test("it never gets ready", async () => {
    const { code, stderr } = await rangecheck([
      "run",
      "--time-scale",
      "0.05",
      "--",
      ...script("setInterval(() => {}, 1000)"),
    ]);
    expect(code).toBe(2);
    expect(stderr).toContain("was not ready after 1.5 s");
  });

  test("a control call answers in another shape", async () => {
    const { code, stderr } = await rangecheck(["run", "--", ...unruly("tokenless")]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/PUT \/workspaces\/.*\/grants\/.*expected JSON with token.*access_token/);
  });
});

describe("a target that misbehaves from its first call fails once, not in every check", () => {
  test.each([
    ["garbage", ["open.result"], "It works!"],
    ["endless", ["open.result"], "no envelope"],
    ["exit", ["target.responsive"], "panic: out of cheese"],
    ["hang", ["open.result", "target.responsive"], "the target hung"],
  ])("%s", async (manner, failed, cause) => {
    const patience = manner === "hang" ? ["--time-scale", "0.1"] : [];
    const { code, stdout, report } = await run([...patience, "--", ...unruly(manner)]);
    expect(code).toBe(1);
    expect(report.failures.map(({ requirement }) => requirement).sort()).toEqual(failed);
    expect(report.requirements.filter(({ status }) => status === "pass")).toEqual([]);
    expect(stdout).toContain(cause);
  });
});

test("a check that crashes the target does not take the others' results with it", async () => {
  const only = "read.at-end,close.alone,open.retry";
  const { code, statusOf, stdout } = await run([
    "--effort",
    "0.1",
    "--only",
    only,
    "--no-shrink",
    "--",
    ...changed("empty-artifact-crashes"),
  ]);
  expect(code).toBe(1);
  expect(["target.responsive", "close.idempotent"].map(statusOf)).toEqual(["fail", "untested"]);
  expect(statusOf("close.alone")).toBe("pass");
  expect(stdout).toContain("the target exited");
});

test("Ctrl-C leaves no process and no temporary file", async () => {
  const [temporary, pidFile] = [scratch(), join(scratch(), "pids")];
  const out = scratch();
  const env = { ...process.env, TMPDIR: temporary };
  const child = spawn(process.execPath, [BIN, "run", "--out", out, "--", ...unruly("hang", pidFile)], {
    env,
    stdio: "ignore",
  });
  await expect.poll(() => existsSync(pidFile) && readFileSync(pidFile, "utf8"), { timeout: 30_000 }).toContain("]");
  const tree = new ProcessTree(JSON.parse(readFileSync(pidFile, "utf8"))[0]);
  expect(readdirSync(temporary)).toHaveLength(1);
  if (tree.visible) expect(tree.running()).toHaveLength(2);

  child.kill("SIGINT");
  const [code] = await once(child, "exit");
  expect([code, readdirSync(out)]).toEqual([130, []]);
  expect(tree.running()).toEqual([]);
  expect(readdirSync(temporary)).toEqual([]);
});

test("the command that a failure prints replays it alone", async () => {
  const cwd = scratch();
  const { code, report, out } = await run(
    ["--only", "read.any-order", "--bail", "--effort", "0.5", "--", ...changed("position-kept-per-lease")],
    cwd,
  );
  expect(code).toBe(1);
  const [{ replay, requirement }] = report.failures;

  expect(replay).toContain("--effort 0.5");

  const again = await execute(["sh", "-c", replay], cwd);
  const replayed = JSON.parse(readFileSync(join(cwd, "reports/replay/report.json"), "utf8"));
  expect([again.code, replayed.cases]).toEqual([1, 1]);
  expect(replayed.failures).toContainEqual(expect.objectContaining({ requirement }));

  const file = join(out, `replays/${requirement}.json`);
  const onReference = await run(["--replay", file]);
  expect(onReference.report.verdict).toBe("accepted");
  expect(onReference.stdout).toContain(`The saved case of ${requirement} passes now.`);

  const saved = readFileSync(file, "utf8");
  for (const [edited, cause] of [
    [saved.replace(/"offset": (\d+)/, '"offset": "$1"'), "was edited"],
    [saved.replace(/"seed": \d+/, '"seed": null'), "seed: "],
    [`${saved},`, "JSON"],
  ]) {
    writeFileSync(file, edited);
    expect(await rangecheck(["run", "--replay", file])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  }
});

test("what cannot be tested is never a pass", async () => {
  const { code, report, statusOf } = await run([
    "--profile",
    "reads",
    "--only",
    "read.pin,integrity.special-files",
    "--effort",
    "0.1",
    "--",
    ...changed("tamper-without-path"),
  ]);
  expect([code, report.verdict, report.profiles]).toEqual([0, "accepted", ["reads"]]);
  expect(["read.pin", "integrity.special-files", "ledger.scope", "close.alone"].map(statusOf)).toEqual([
    "pass",
    "not_applicable",
    "not_applicable",
    "untested",
  ]);
});
