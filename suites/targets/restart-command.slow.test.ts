import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../../reports/testing/runs.ts";
import { packageFile } from "../../spec/installation.ts";
import { changed, run } from "../testing/command.ts";
import { Launched } from "./launch.ts";
import { readyLineOf } from "./ready-line.ts";

async function container(...changes: string[]) {
  const command = [process.execPath, packageFile("dist/fixtures/mutants/container.js")];
  const launched = new Launched([...command, ...changed("tamper-without-path", ...changes)], {
    RANGECHECK_STATE_DIR: scratch(),
  });
  onTestFinished(() => launched.stop("SIGKILL"));
  const { url, control_url } = await readyLineOf(launched, 30_000);
  const attach = ["--effort", "0.05", "--url", url, "--control-url", control_url];
  return { attach, restart: ["--restart-command", `kill -USR2 ${launched.child.pid}`] };
}

test("a target whose files and processes the harness cannot see qualifies in all profiles", async () => {
  const { attach, restart } = await container();
  const { report, output, having } = await run([...attach, ...restart]);
  expect([report.verdict, report.profiles], output).toEqual([
    "qualified",
    ["reads", "ledger", "crash", "transfer", "retention"],
  ]);
  expect(report.on_trust.map(({ requirement }) => requirement)).toEqual([
    "pass.blocks",
    "crash.state",
    "replicas.one-target",
    "crash.events",
    "crash.interrupted",
    "transfer.memory",
    "transfer.linear",
    "retention.erased",
    "retention.killed-retain",
    "retention.spared",
  ]);
  expect(output.trimEnd()).toMatch(/10 requirements on trust; at the low effort 0.05$/);
  expect(having("not_applicable")).toContain("integrity.special-files");
});

test("such a target's loss of state in a crash is caught", async () => {
  const { attach, restart } = await container("closes-saved-only-at-exit");
  const { having } = await run([...attach, ...restart, "--only", "crash.state", "--bail", "--no-shrink"]);
  expect(having("fail")).toContain("crash.state");
});

test("a restart command that restarts nothing leaves the run incomplete", async () => {
  const { attach } = await container();
  const { code, output, having } = await run([...attach, "--restart-command", "true", "--only", "crash.state"]);
  expect([code, having("untested")]).toEqual([3, ["crash.state"]]);
  expect(output).toContain("restarted nothing");
});
