import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { temporaryDirectory, undoAll } from "../../targets/cleanup.ts";
import { percentile } from "../../targets/percentile.ts";
import { standing } from "./goals.ts";
import { withReference } from "./processes.ts";
import { survey } from "./survey.ts";
import { runScript } from "./testing/script.ts";

// vitest kills its workers, which skips the hook that does this on exit.
afterAll(undoAll);

async function bench(args: string[], ...changes: string[]) {
  const out = temporaryDirectory();
  onTestFinished(out.remove);
  const result = await runScript("cli/bin.js", ["bench", "--seconds", "0.2", "--out", out.path, ...args], ...changes);
  return { ...result, file: join(out.path, "bench.json") };
}

test("each figure is printed, and stored with its bare pass and their ratio", async () => {
  const { code, log, file } = await bench(["--sizes", "20000", "--in-flight", "8,1,16"]);
  expect(code).toBe(0);
  expect(log).toMatch(/^one read +20,000 +1 /m);
  const { schema_version, figures } = JSON.parse(readFileSync(file, "utf8"));
  expect(schema_version).toBe(1);
  expect(figures.map((it) => `${it.measure} ${it.in_flight}`)).toEqual([
    "one_read 1",
    "download 1",
    "download 3",
    "transfer 1",
    "read_rate 64",
    "small_read_p99 1",
  ]);
  expect(figures[0].ratio).toBeCloseTo(figures[0].ms / figures[0].bare_pass_ms);
});

test("wrong bytes end it with exit 1 and no figures", async () => {
  const { code, log, file } = await bench([], "offset-echoed-but-ignored");
  expect(log).toContain("Wrong bytes came");
  expect([code, existsSync(file)]).toEqual([1, false]);
});

test("a transfer that is not whole ends it with exit 1", async () => {
  const { code, log } = await bench(
    ["--sizes", "1100000", "--in-flight", "64"],
    "transfer-leaves-out-a-partial-last-block",
  );
  expect([code, log]).toEqual([1, expect.stringMatching(/A transfer (of 1100000 bytes ended|failed)/)]);
});

test("a size that is no size is refused", async () => {
  expect(await bench(["--sizes", "1MiB,lots"])).toMatchObject({ code: 2, log: expect.stringContaining("16MiB") });
});

test("what is too large for the target, or too slow for the time, is left out", async () => {
  const figures = await withReference(async ({ target }) => {
    const all = [];
    const plan = { sizes: [2 ** 20, 2 ** 21], inFlight: [128], limitMs: 0.001 };
    for await (const figure of survey(target, 2 ** 20, plan)) all.push(figure);
    return all;
  });
  expect(figures.slice(1, 4)).toMatchObject([
    { measure: "download", ms: null, note: expect.stringContaining("too long") },
    { measure: "transfer", provenance: "measured" },
    { byte_length: 2 ** 21, ms: null, note: expect.stringContaining("max_artifact_bytes") },
  ]);
});

test.for([
  [5, 10, 5, "aim met"],
  [10, 10, 5, "must met"],
  [11, 10, 5, "MISSED"],
  [200, 100, 200, "aim met"],
  [150, 100, 200, "must met"],
  [99, 100, 200, "MISSED"],
  [Number.NaN, 100, 200, "MISSED"],
  [undefined, 1, 0.5, "not run"],
])("%d against a must of %d and an aim of %d: %s", ([value, must, aim, expected]) => {
  expect(standing({ value, must, aim })).toBe(expected);
});

test("a percentile is by nearest rank", () => {
  const values = Array.from({ length: 200 }, (_, index) => 200 - index);
  expect([percentile(values, 0.5), percentile(values, 0.99)]).toEqual([100, 198]);
});
