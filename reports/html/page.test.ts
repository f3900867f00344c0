import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import type { Report } from "../../spec/schemas/report.ts";
import { renderJUnit } from "../junit.ts";
import { executablePath, openPage } from "../testing/browser.ts";
import {
  checks,
  corrupt,
  failure,
  HOSTILE,
  hostileRun,
  pieceAt,
  reportOf,
  scenarioTrace,
  waiver,
  written,
} from "../testing/runs.ts";
import { printable } from "../text.ts";

const outcome = (page: Page) => page.locator("#outcome").innerText();
const tiles = (page: Page, state: string) => page.locator(`.range[data-state=${state}]`).count();

function hostilePage(options = {}) {
  const { report, traces } = hostileRun();
  return written(report, traces).then((directory) => openPage(directory, options));
}

describe.skipIf(!executablePath)("the page in Chromium", () => {
  test("replays the scenario in delivery order, and arrives at the complete SHA-256", async () => {
    const scenario = scenarioTrace();
    const page = await openPage(await written(reportOf(), { scenario, failures: {} }));
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 3_600_000);
    await page.getByRole("button", { name: "Replay" }).click();
    await page.clock.runFor(450);
    expect(await page.locator("#deliveries li").allInnerTexts()).toEqual([
      "0K",
      "8K",
      "↻ controller recreated",
      "128K",
    ]);
    expect([await tiles(page, "checked"), await tiles(page, "awaited")]).toEqual([3, 14]);
    await page.clock.runFor(5_000);
    expect(await tiles(page, "checked")).toBe(17);
    expect(await page.locator("#deliveries li").last().innerText()).toBe("0K duplicate");
    expect(await outcome(page)).toContain("17 ranges rebuild 131,106 bytes");
    expect(await outcome(page)).toContain(`Computed\n${pieceAt(scenario, 0).artifact.artifact_sha256}`);
  });

  test.each([
    [false, "at offset 8192, range_sha256 is wrong"],
    [true, "the complete SHA-256 is wrong"],
  ])("refuses evidence that was altered in the file (hash forged: %s)", async (rehash, cause) => {
    const scenario = scenarioTrace();
    const directory = await written(reportOf(), { scenario, failures: {} });
    const honest = JSON.stringify(scenario.deliveries);
    corrupt(pieceAt(scenario, 1), rehash);
    const path = join(directory, "index.html");
    writeFileSync(path, readFileSync(path, "utf8").replace(honest, JSON.stringify(scenario.deliveries)));
    expect(await outcome(await openPage(directory))).toContain(`Refused: ${cause}`);
  });

  test("nests a workflow's children, and marks the run in which the interfaces differ", async () => {
    const scenario = scenarioTrace();
    scenario.ledgers[0]?.stream?.splice(3, 1);
    const page = await openPage(await written(reportOf(), { scenario, failures: {} }));
    expect(await page.locator("#ledger .children summary code").allInnerTexts()).toEqual([
      "open_read",
      "read_range",
      "close_read",
    ]);
    expect(await page.locator("#ledger summary:has(.badge.bad) code").allInnerTexts()).toEqual(["read_range"]);
  });

  test("a client's report has no scenario and no ledger, and a link opens its requirement", async () => {
    const report = reportOf({
      profiles: ["client"],
      checks: checks({ "client.output": { state: "unverified", reason: "why" } }),
    });
    const page = await openPage(await written(report, { failures: {} }));
    expect(await page.locator("h2").allInnerTexts()).toEqual(["Findings", "Requirements", "Coverage", "Evidence"]);
    await page.getByRole("link", { name: "client.output" }).click();
    await page.locator('[id="client.output"]').waitFor({ state: "visible" });
  });

  test("a target's text stays text", async () => {
    const page = await hostilePage();
    expect(await page.locator("img, main a[href=x]").count()).toBe(0);
    expect(await page.locator("script").count()).toBe(2);
    expect(await page.locator(".versus pre").first().textContent()).toBe(printable(HOSTILE));
    expect(await page.title()).toMatch(/^failed: <\/script>/);
    expect(await page.locator("body").innerText()).not.toMatch(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u);
  });

  test("fits a phone with everything open, and follows the dark theme", async () => {
    const page = await hostilePage({ viewport: { width: 360, height: 740 }, colorScheme: "dark" });
    const seen = await page.evaluate(() => {
      for (const details of document.querySelectorAll("details")) details.open = true;
      return [document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor];
    });
    expect(seen).toEqual([360, "rgb(15, 18, 23)"]);
  });
});

describe.skipIf(!executablePath)("junit.xml in Chromium's XML parser", () => {
  const parse = async (report: Report) =>
    (await openPage(await written())).evaluate((xml) => {
      const root = new DOMParser().parseFromString(xml, "text/xml");
      const names = (kind: string) =>
        [...root.querySelectorAll(`testcase:has(${kind})`)].map((it) => it.getAttribute("name"));
      return {
        wellFormed: !root.querySelector("parsererror"),
        totals: ["tests", "failures", "errors", "skipped"].map((name) =>
          Number(root.documentElement.getAttribute(name)),
        ),
        cases: root.querySelectorAll("testcase").length,
        outcomes: { failure: names("failure"), error: names("error"), skipped: names("skipped") },
        detail: root.querySelector("failure")?.textContent,
      };
    }, renderJUnit(report));

  test("has a case for each requirement, and none red for a failed should or a waived must", async () => {
    const report = reportOf({ failures: [failure("pass.memory"), failure("read.pin")], waivers: [waiver("read.pin")] });
    const { length } = report.requirements;
    const unclaimed = report.requirements.filter(({ status }) => status === "not_applicable").map(({ id }) => id);
    const skipped = ["read.pin", "pass.memory", ...unclaimed];
    const outcomes = { failure: [], error: [], skipped };
    expect(await parse(report)).toMatchObject({ cases: length, totals: [length, 0, 0, skipped.length], outcomes });
  });

  test("is red for all that fails the gate, and keeps a target's text as text", async () => {
    const { wellFormed, outcomes, detail } = await parse(hostileRun().report);
    expect(wellFormed).toBe(true);
    expect(outcomes).toMatchObject({ failure: ["stream.replay", "problem 1"], error: ["recheck.close"] });
    expect(detail).toContain('<img src=x onerror="document.title=1"><!-- ]]> &amp;');
  });
});
