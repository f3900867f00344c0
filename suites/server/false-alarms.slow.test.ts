import { spawn } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../reports/testing/runs.ts";
import { packageFile } from "../../spec/installation.ts";
import { poll } from "../targets/clock.ts";
import { BIN, changed, execute, project, run } from "../testing/command.ts";

const RUN = [process.execPath, BIN, "run"];

test("other reading is not taken for the start of a pass", async () => {
  const reading = ["other-reading-before-a-read", "basic-control"];
  const lawful = await run(["--only", "peek.admission,recheck.close", "--effort", "0.1", "--", ...changed(...reading)]);
  expect(lawful.code, lawful.output).toBe(0);
  const faulty = await run([
    "--only",
    "recheck.close",
    "--bail",
    "--no-shrink",
    "--",
    ...changed("no-recheck-of-close", ...reading),
  ]);
  expect(faulty.having("fail")).toEqual(["recheck.close"]);
});

test("a target that exits fails only for that", async () => {
  const { having } = await run([
    "--only",
    "read.at-end",
    "--effort",
    "0.01",
    "--",
    ...changed("empty-artifact-crashes"),
  ]);
  expect(having("fail")).toEqual(["target.responsive"]);
});

test("a target that declares hold is not told to add it", async () => {
  const server = JSON.stringify(changed());
  const config = `import { httpDriver } from "rangecheck";
    export default { command: ["sh", "-c", 'exec "$@"', "sh", ...${server}], driver: async (endpoint) => {
      const real = await httpDriver(endpoint);
      return { ...real, describe: async () => ({ ...(await real.describe()), max_artifact_bytes: 2 ** 20 }) };
    } };`;
  const { report } = await run(
    ["--only", "integrity.fresh-pass", "--effort", "0.01"],
    project({ "rangecheck.config.ts": config }),
  );
  expect(report.checks.find(({ id }) => id === "damage-behind-a-watched-pass")?.state).toBe("unverified");
  expect(JSON.stringify(report)).not.toContain("add the `hold`");
});

test("shrinking keeps to the violation that was found", async () => {
  const { report } = await run([
    "--only",
    "input.types",
    "--seed",
    "1",
    "--",
    ...changed("fractional-offset-is-truncated"),
  ]);
  expect(report.findings.map(({ kind }) => kind)).toEqual(["peek by offset → ok", "read_range by offset → ok"]);
  expect(report.failures[0]?.given).toMatchObject({
    on: expect.stringMatching(/read_range|peek/),
    each: [{ field: "offset", rewrite: "plus a half" }],
  });
});

test("too few descriptors are the harness's own trouble", async () => {
  const { code, stderr } = await execute(["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh", ...RUN], scratch());
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^rangecheck: This machine ran out of open files.*\n$/)]);
});

test("so is a full temporary folder", async ({ skip }) => {
  const full = scratch();
  const inSmallFolder = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=8m tmpfs "$TMPDIR" && exec "$@"', "sh"];
  if ((await execute([...inSmallFolder, "true"], scratch(), { TMPDIR: full })).code !== 0)
    skip("no small file system can be mounted");
  const { code, stderr } = await execute([...inSmallFolder, ...RUN, "--only", "read.sizes"], scratch(), {
    TMPDIR: full,
  });
  expect([code, stderr]).toEqual([2, expect.stringContaining("ran out of disk space")]);
});

test("a killed harness leaves neither its target nor its files", async () => {
  const [temporary, pidFile] = [scratch(), join(scratch(), "pids.json")];
  const target = [process.execPath, packageFile("suites/testing/unruly-target.mjs"), "hang", pidFile];
  const harness = spawn(process.execPath, [BIN, "run", "--", ...target], {
    cwd: scratch(),
    env: { ...process.env, TMPDIR: temporary },
  });
  await poll(() => existsSync(pidFile) && readFileSync(pidFile, "utf8") !== "", 30_000);
  expect(readdirSync(temporary)).toHaveLength(1);
  harness.kill("SIGKILL");
  const pids: number[] = JSON.parse(readFileSync(pidFile, "utf8"));
  const running = (pid: number) => existsSync(`/proc/${pid}/fd/0`);
  await expect.poll(() => [pids.filter(running), readdirSync(temporary)], { timeout: 30_000 }).toEqual([[], []]);
});
