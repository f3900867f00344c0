import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PAGING_ROWS } from "../../fixtures/survey/paging.ts";
import { scratch } from "../../reports/testing/runs.ts";
import { packageFile } from "../../spec/installation.ts";
import { examine } from "../measure/survey/examine.ts";
import { project, rangecheck } from "../testing/command.ts";

const reader = (...names: string[]) => [
  ...["--tool", "read", "--", process.execPath, packageFile("dist/fixtures/mutants/paging/bin.js")],
  ...names,
];

async function pages(args: string[], cwd = scratch()) {
  const out = scratch();
  const result = await rangecheck(
    ["pages", "--seed", "1", "--effort", "0.1", "--no-shrink", "--out", out, ...args],
    cwd,
  );
  const read = (name: string) => readFileSync(join(out, name), "utf8");
  const report = result.code === 2 ? undefined : JSON.parse(read("report.json"));
  return {
    ...result,
    read,
    report,
    failed: report?.requirements.filter((it) => it.status === "fail").map((it) => it.id),
  };
}

test.each([
  ["@modelcontextprotocol/server-filesystem", "failed"],
  ["read-last-lines", "qualified"],
])("the suite and the direct observations agree on %s", async (name, verdict) => {
  const row = PAGING_ROWS.find((it) => it.name === name);
  expect(await examine(row, 1, scratch())).toMatchObject({ verdict, problems: [] });
});

test.each([
  ["--start-arg begin --end-arg stop --window start-end --unit lines --base 0 --end exclusive", 0],
  ["--path-arg path --path-form absolute --extension md --era old", 0],
  ["--base 1", 1],
  ["--end inclusive", 1],
  ["--window cursor", 2],
  ["--start-arg nothing", 2],
])("%s overrides what probes would conclude", async (flags, code) => {
  const only = ["--only", "paging.whole,paging.position"];
  expect((await pages([...flags.split(" "), ...only, ...reader("exclusive-end-in-tags")])).code).toBe(code);
});

test("every report says what was inferred", async () => {
  const { read } = await pages(["--only", "paging.past-end", ...reader()]);
  for (const name of ["index.html", "summary.md", "junit.xml"])
    expect(read(name)).toContain("offset and limit: start and count, in lines, from 1");
});

test("with --jobs, a reader that exits is blamed for that alone", async () => {
  expect((await pages(["--jobs", "4", ...reader("exits-on-an-empty-file")])).failed).toEqual(["paging.answers"]);
});

test("a reader that sees only the files from its start qualifies", async () => {
  const config = `import { readdirSync, readFileSync } from "node:fs";
    export default { pages: { driver({ root }) {
      const files = new Map(readdirSync(root).map((name) => [root + "/" + name, readFileSync(root + "/" + name)]));
      return { read({ path, start = 0, count = Infinity }) {
        if (!files.has(path) || !Number.isSafeInteger(start) || start < 0) throw new Error("There is no such place.");
        return files.get(path).subarray(start, start + count);
      } };
    } } };`;
  const { report, failed } = await pages([], project({ "rangecheck.config.mjs": config }));
  expect([report.verdict, failed, report.target.inferred.at(-1)]).toEqual([
    "qualified",
    [],
    "It sees only the files that were there at its start.",
  ]);
});
