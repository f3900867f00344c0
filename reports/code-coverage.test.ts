import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { beforeEach, expect, test } from "vitest";
import { clearReports } from "./clear.ts";
import { collectCodeCoverage, coverageEnvironment } from "./code-coverage.ts";
import { scratch } from "./testing/runs.ts";

const SOURCE = `const mode: string | undefined = process.argv[2];
if (mode === "plain") {
  console.log("no handler");
} else if (mode === "graceful") {
  process.on("SIGTERM", () => setImmediate(() => process.exit(7)));
  console.log("a handler");
} else {
  console.log("never");
}
setInterval(Date.now, 1000);
`;

const options = { v8Directory: "v8", directory: "out", include: [], thresholds: { lines: 0, branches: 0 } };

beforeEach(() => {
  const home = process.cwd();
  process.chdir(realpathSync(scratch()));
  writeFileSync("server.ts", SOURCE);
  buildSync({ entryPoints: ["server.ts"], outfile: "build/server.mjs", sourcemap: true, absWorkingDir: process.cwd() });
  return () => process.chdir(home);
});

async function runAndStop(mode: string) {
  const child = spawn(process.execPath, ["build/server.mjs", mode], {
    env: { ...process.env, ...coverageEnvironment("v8") },
  });
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  return once(child, "exit");
}

test("coverage joins processes, maps to source, and leaves the way a target stops as it was", async () => {
  expect(await Promise.all(["plain", "graceful"].map(runAndStop))).toEqual([
    [null, "SIGTERM"],
    [7, null],
  ]);
  mkdirSync("out/coverage", { recursive: true });
  writeFileSync("out/coverage/mine.txt", "");
  const { coverage, text } = await collectCodeCoverage({ ...options, include: ["./server.ts"] });
  expect(coverage.files).toMatchObject([{ path: "server.ts", lines: { covered: 7, total: 10 } }]);
  expect(text).toMatch(/server\.ts .*\| 7-9/);
  expect(readFileSync("out/coverage/lcov.info", "utf8")).toContain("SF:server.ts");
  expect(readFileSync(join("out/coverage", "index.html"), "utf8")).toContain("server.ts");

  await clearReports("out");
  expect(readdirSync("out/coverage")).toEqual(["mine.txt"]);
});

test("no data is an error, and never a zero", async () => {
  await expect(collectCodeCoverage(options)).rejects.toThrow("needs a Node target");
  await runAndStop("plain");
  await expect(collectCodeCoverage({ ...options, include: ["lib/**"] })).rejects.toThrow("that matches lib/**");
});
