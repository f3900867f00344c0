import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { written } from "../../reports/testing/runs.ts";
import { changed, project, rangecheck, run } from "../testing/command.ts";

const QUICK = ["--only", "read.pin", "--effort", "0.01"];

test.each([
  [["run", "--"], "no command after --"],
  [["client", "--", ""], "no command after --"],
  [["run", "--efort", "1"], "unknown option"],
  [["run", "--config", "none.ts"], "does not exist"],
  [["run", "--url", "http://bob:secret@127.0.0.1:1", "--restart-command", ""], "It is empty"],
  [
    ["run", "--only", "replicas", "--", ...changed("basic-control")],
    "Nothing was tested: the target does not declare replicas",
  ],
])("%j exits 2, and leaves no earlier report", async ([verb = "", ...args], cause) => {
  const out = await written();
  const { code, stderr } = await rangecheck([verb, "--out", out, ...args]);
  expect([code, stderr, readdirSync(out)]).toEqual([2, expect.stringContaining(cause), []]);
});

test("a config in JavaScript is loaded, and one in another form is refused", async () => {
  const config = `export default { command: ${JSON.stringify(changed("read-ignores-pin"))} };`;
  expect((await run([...QUICK, "--no-shrink"], project({ "rangecheck.config.mjs": config }))).having("fail")).toEqual([
    "read.pin",
  ]);
  expect((await rangecheck(["run"], project({ "rangecheck.config.json": "{}" }))).code).toBe(2);
});

test("the last line says that a run was on the reference, and at a low effort", async () => {
  const { stdout } = await run(QUICK);
  expect(stdout.trimEnd().split("\n").at(-1)).toMatch(/low effort 0.01; this tested rangecheck's own reference/);
});

test("a password in a URL reaches no report and no output", async () => {
  const target = ["env", "DATABASE=postgres://bob:hunter2@127.0.0.1/db", ...changed("read-ignores-pin")];
  const { out, output, code } = await run([...QUICK, "--no-shrink", "--", ...target]);
  const texts = ["report.json", "index.html", "junit.xml", "summary.md"].map((name) =>
    readFileSync(join(out, name), "utf8"),
  );
  const refused = await rangecheck([
    "run",
    "--url",
    "http://bob:hunter2@127.0.0.1:1",
    "--control-url",
    "http://bob:hunter2@127.0.0.1:1",
  ]);
  expect([code, refused.code]).toEqual([1, 2]);
  expect([output, refused.output, ...texts].filter((text) => text.includes("hunter2"))).toEqual([]);
});
