import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ReplayFile } from "../spec/schemas/evidence.ts";
import { clearReports } from "./clear.ts";
import { failure, reportOf, scratch, written } from "./testing/runs.ts";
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
