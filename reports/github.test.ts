import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { REQUIREMENTS } from "../spec/requirements.ts";
import { publishToGitHub, renderAnnotations } from "./github.ts";
import { renderMarkdown } from "./markdown.ts";
import { failure, hostileRun, oneCause, reportOf, scratch } from "./testing/runs.ts";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

async function publish(actions: string, summary: string) {
  vi.stubEnv("GITHUB_ACTIONS", actions).stubEnv("GITHUB_STEP_SUMMARY", summary);
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  await publishToGitHub(reportOf({ failures: [failure("read.pin")] }));
  return write.mock.calls.map(([text]) => text).join("");
}

test("under GitHub Actions it annotates, and adds to the job summary", async () => {
  const summary = join(scratch(), "summary");
  writeFileSync(summary, "earlier\n");
  expect(await publish("true", summary)).toMatch(/^::error title=rangecheck read\.pin::.*%0AReplay: .*\n$/);
  expect(readFileSync(summary, "utf8")).toMatch(/^earlier\n## ❌ rangecheck failed: 1 must failed/);
});

test("elsewhere it does nothing", async () => {
  const summary = join(scratch(), "summary");
  expect([await publish("", summary), existsSync(summary)]).toEqual(["", false]);
});

test("a summary that cannot be written is a warning", async () => {
  expect(await publish("true", join(scratch(), "no", "summary"))).toContain("::warning title=rangecheck summary::");
});

test("a target's text stays inside its annotation", () => {
  const lines = renderAnnotations(hostileRun().report).trimEnd().split("\n");
  expect(lines.map((line) => line.split("::")[1])).toEqual([
    "error title=rangecheck problem",
    "error title=rangecheck stream.replay",
    "warning title=rangecheck pass.memory",
    "error title=rangecheck 1 untested must",
  ]);
  for (const line of lines) expect(line).toContain("%250A");
});

test("the summary stays under GitHub's 1 MiB, however much fails", () => {
  const long = "語".repeat(50_000);
  const failures = REQUIREMENTS.map(({ id }) => failure(id, { message: long, log: long }));
  expect(Buffer.byteLength(renderMarkdown(reportOf({ failures })))).toBeLessThan(2 ** 20);
});

test("a cause has one annotation, which names what follows from it", () => {
  expect(renderAnnotations(oneCause())).toMatch(
    /^::error title=rangecheck integrity.every-read::read_range succeeded.*Also fails: integrity.fresh-pass.*\n$/,
  );
});
