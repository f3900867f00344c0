import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Trace } from "../spec/schemas/evidence.ts";
import type { Report } from "../spec/schemas/report.ts";
import { type Evidence, FILES, type Manifest, sha256 } from "./folder.ts";
import { corrupt, failure, hostileRun, pieceAt, reportOf, scenarioTrace, written } from "./testing/runs.ts";
import { verifyRun } from "./verify.ts";

const failingRun = () =>
  written(reportOf({ failures: [failure("lease.lasts")] }), {
    scenario: scenarioTrace(),
    failures: { "lease.lasts": scenarioTrace() },
  });

const json =
  <T>(change: (value: T) => unknown) =>
  (text: string) => {
    const value = JSON.parse(text);
    change(value);
    return `${JSON.stringify(value, null, 2)}\n`;
  };

function edit(directory: string, name: string, change: (text: string) => string) {
  const text = change(readFileSync(join(directory, name), "utf8"));
  writeFileSync(join(directory, name), text);
  return text;
}

describe("an honest run verifies", () => {
  test("that passed", async () => {
    expect(await verifyRun(await written())).toMatchObject({
      report: { verdict: "qualified" },
      scenario: { kept: 17 },
    });
  });

  test("of a client", async () => {
    const directory = await written(reportOf({ profiles: ["client"], checks: [] }), { failures: {} });
    expect((await verifyRun(directory)).scenario).toBeUndefined();
  });

  test("whose scenario shows the faults that its report names", async () => {
    const { report, traces } = hostileRun();
    const { scenario } = await verifyRun(await written(report, traces));
    expect([scenario?.byteFindings.length, scenario?.ledgerFindings.length]).toEqual([1, 1]);
  });
});

describe.each([...Object.values(FILES), "replays/lease.lasts.json"])("%s", (name) => {
  test("is named when it is missing", async () => {
    const directory = await failingRun();
    rmSync(join(directory, name));
    await expect(verifyRun(directory)).rejects.toThrow(`${name} is missing`);
  });

  test("is named when it is altered", async () => {
    const directory = await failingRun();
    edit(directory, name, (text) => `${text}x`);
    await expect(verifyRun(directory)).rejects.toThrow(name);
  });
});

test.each(["junit.xml", "evidence.json", "replays/lease.lasts.json"])(
  "%s is missed when the manifest drops it too",
  async (name) => {
    const directory = await failingRun();
    rmSync(join(directory, name));
    edit(
      directory,
      FILES.manifest,
      json<Manifest>((manifest) => delete manifest.sha256[name]),
    );
    await expect(verifyRun(directory)).rejects.toThrow(`${name} is missing from manifest.json`);
  },
);

test("a manifest cannot point outside the folder", async () => {
  const directory = await written();
  edit(
    directory,
    FILES.manifest,
    json<Manifest>((manifest) => Object.assign(manifest.sha256, { "../x": sha256("") })),
  );
  await expect(verifyRun(directory)).rejects.toThrow("never writes");
});

const report = (change: (report: Report) => unknown) => [FILES.report, json(change)] as const;
const evidence = (change: (evidence: Evidence) => unknown) => [FILES.evidence, json(change)] as const;
const scenario = (change: (trace: Trace) => unknown) => evidence((it) => change(it.scenario as Trace));

test.each<[string, readonly [string, (text: string) => string], string]>([
  ["the verdict", report((it) => Object.assign(it, { verdict: "qualified" })), '"qualified" as the verdict'],
  [
    "a status",
    report((it) => Object.assign(it.requirements[0] ?? {}, { status: "waived" })),
    "status of target.responsive",
  ],
  ["the list of requirements", report((it) => it.requirements.shift()), "leaves out the requirement target.responsive"],
  ["the failures", report((it) => it.failures.pop()), "status of lease.lasts"],
  ["the seed", report((it) => Object.assign(it, { seed: 8 })), "seed is 7 there, and 8 in report.json"],
  ["the commit", report((it) => Object.assign(it.target, { commit: "def" })), "not of this report's run: target"],
  [
    "the spec's hash",
    evidence((it) => Object.assign(it.suite, { spec_sha256: sha256("") })),
    "not of this report's run: suite",
  ],
  [
    "a check's time",
    report((it) => Object.assign(it.checks[0] ?? {}, { duration_ms: 1 })),
    "index.html does not follow",
  ],
  ["the format's version", report((it) => Object.assign(it, { schema_version: 3 })), "has schema_version 3"],
  ["a piece", scenario((it) => corrupt(pieceAt(it, 1))), "at offset 8192, range_sha256 is wrong"],
  ["a piece and its hash", scenario((it) => corrupt(pieceAt(it, 1), true)), "the complete SHA-256 is wrong"],
  ["the number of pieces", scenario((it) => it.deliveries.splice(1, 1)), "a gap at offset 8192"],
  ["the order of pieces", scenario((it) => it.deliveries.reverse()), "index.html does not follow"],
  ["the stream", scenario((it) => it.ledgers[0]?.stream?.pop()), "event 8 of the stream is missing"],
  [
    "a failure's trace",
    evidence((it) => corrupt(pieceAt(it.failures["lease.lasts"], 0))),
    "index.html does not follow",
  ],
  ["junit.xml", [FILES.junit, (text) => text.replace('failures="1"', 'failures="0"')], "junit.xml does not follow"],
  ["index.html", [FILES.page, (text) => text.replace("failed</h1>", "qualified</h1>")], "index.html does not follow"],
])("a change to %s is found though the manifest agrees", async (_what, [name, change], cause) => {
  const directory = await failingRun();
  const hash = sha256(edit(directory, name, change));
  edit(
    directory,
    FILES.manifest,
    json<Manifest>((manifest) => Object.assign(manifest.sha256, { [name]: hash })),
  );
  await expect(verifyRun(directory)).rejects.toThrow(cause);
});

test("a passing run needs its scenario", async () => {
  await expect(verifyRun(await written(reportOf(), { failures: {} }))).rejects.toThrow("its evidence is missing");
});
