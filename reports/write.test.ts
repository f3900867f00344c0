import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ReplayFile } from "../spec/schemas/evidence.ts";
import { clearReports } from "./clear.ts";
import { check, checks, failure, reportOf, scratch, written } from "./testing/runs.ts";
import { UsageError } from "./usage-error.ts";
import { writeReports } from "./write.ts";

const listing = (directory: string) => readdirSync(directory, { recursive: true }).sort();
const failing = reportOf({ failures: [failure("read.pin")] });

test("a failure gets a replay file", async () => {
  const text = readFileSync(join(await written(failing), "replays/read.pin.json"), "utf8");
  expect(ReplayFile.parse(JSON.parse(text))).toMatchObject({ requirement: "read.pin", seed: 7, given: { size: 9 } });
});

test("a later run leaves nothing of an earlier one", async () => {
  const directory = await written(failing);
  await writeReports(directory, reportOf(), { failures: {} });
  expect(listing(directory)).toEqual([
    "evidence.json",
    "index.html",
    "junit.xml",
    "manifest.json",
    "report.json",
    "summary.md",
  ]);
});

test("clearing removes the run's files and no others", async () => {
  const directory = await written(failing);
  mkdirSync(join(directory, "coverage"));
  const others = ["coverage/lcov.info", "notes.txt", "replays/mine.json"];
  for (const name of others) writeFileSync(join(directory, name), "mine");
  await clearReports(directory);
  expect(listing(directory)).toEqual([...others, "coverage", "replays"].sort());
});

test("a folder that cannot be written is wrong usage", async () => {
  const file = join(scratch(), "file");
  writeFileSync(file, "");
  await expect(clearReports(join(file, "out"))).rejects.toThrow(UsageError);
});

test.each(["index.html", "manifest.json", "summary.md", "junit.xml", "report.json", "replays/read.pin.json"])(
  "a user's own %s is neither removed nor replaced",
  async (name) => {
    const directory = scratch();
    mkdirSync(join(directory, "replays"));
    writeFileSync(join(directory, name), "{}");
    await expect(
      clearReports(directory).then(() => writeReports(directory, failing, { failures: {} })),
    ).rejects.toThrow(`it holds ${name}`);
    expect(readFileSync(join(directory, name), "utf8")).toBe("{}");
  },
);

test("a file that was replaced since the last run is the user's, and the rest of that run goes", async () => {
  const directory = await written();
  writeFileSync(join(directory, "index.html"), "mine");
  await expect(clearReports(directory)).rejects.toThrow("it holds index.html");
  expect(listing(directory)).toEqual(["index.html"]);
});

test("every format shows passes on trust, a low effort and retried calls", async () => {
  const seen = {
    checks: checks({ "pass.blocks": { trusted: { "pass.blocks": "its own counts" } } }),
    effort: 0.1,
    retries: { unavailable: 51, dropped: 600 },
  };
  const directory = await written(reportOf(seen));
  for (const name of ["index.html", "summary.md", "junit.xml"]) {
    const text = readFileSync(join(directory, name), "utf8");
    for (const part of ["on_trust", "its own counts", "1 requirement on trust", "low effort 0.1", "651"])
      expect(text, name).toContain(part);
  }
  const confirmed = [
    ...seen.checks,
    check("outside", { covers: ["pass.blocks"], supplementary: true, confirmed: ["pass.blocks"] }),
  ];
  expect(reportOf({ checks: confirmed }).on_trust).toEqual([]);
});
