import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { afterAll, describe, expect, test } from "vitest";
import { judgeSameEvents } from "../../spec/judges/parity.ts";
import { REQUIREMENTS } from "../../spec/requirements.ts";
import { BIN, changed, execute } from "../../suites/testing/command.ts";
import { executablePath, openPage, pressByKeyboard } from "../testing/browser.ts";
import { check, checks, failure, pieceAt, reportOf, scenarioTrace, written } from "../testing/runs.ts";

// Every page here is read at a phone's width, and worked by keyboard alone.
const PHONE = { width: 375, height: 667 };

const project = realpathSync(mkdtempSync(join(tmpdir(), "rangecheck-test-")));
afterAll(() => rmSync(project, { recursive: true, force: true }));

/** The folder of a real run on a mutant, which is made for the first test that needs it. */
function runOn(mutant: string, only: string): () => string {
  let made = false;
  return () => {
    const args = [
      BIN,
      "run",
      "--seed",
      "1",
      "--effort",
      "0.3",
      "--only",
      only,
      "--out",
      mutant,
      "--",
      ...changed(mutant),
    ];
    if (!made) {
      const env = { ...process.env, GITHUB_ACTIONS: "" };
      const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: project, env, encoding: "utf8" });
      expect(status, stdout + stderr).toBe(1);
    }
    made = true;
    return join(project, mutant);
  };
}

const oneBug = runOn(
  "verified-by-size-and-mtime",
  "integrity.every-read,integrity.fresh-pass,integrity.right-bytes,integrity.outside-range,peek.admission",
);
const race = runOn("late-read-joins-running-pass", "integrity.fresh-pass");
const repeatedEvent = runOn("stream-begins-at-after", "stream.replay");

const onPhone = (directory: string) => openPage(directory, { viewport: PHONE });
const byId = (page: Page, id: string) => page.locator(`[id="${id}"]`);
const summaryOf = (details: Locator) => details.locator("> summary");
const boxOf = (target: Locator) => target.evaluate((it): DOMRect => it.getBoundingClientRect().toJSON());
const shownIds = (page: Page) => page.locator(".requirement .id").filter({ visible: true }).allInnerTexts();

async function expectInView(target: Locator): Promise<void> {
  const [box, nav] = [await boxOf(target), await boxOf(target.page().locator("nav"))];
  expect(box.top).toBeGreaterThanOrEqual(nav.bottom);
  expect(box.bottom).toBeLessThanOrEqual(PHONE.height);
  expect(box.right).toBeLessThanOrEqual(PHONE.width);
}

describe.skipIf(!executablePath)("a server with one bug", () => {
  test("has one cause to start from, with the rest folded under it", async () => {
    const page = await onPhone(oneBug());
    const cause = page.locator("#findings > .failure");
    expect(await cause.count()).toBe(1);
    expect(await summaryOf(cause).innerText()).toMatch(
      /Start here integrity\.every-read must\nread_range succeeded, where it had to fail with integrity_failed.*\n.*cause fails 3 more/,
    );
    await expectInView(summaryOf(cause).locator(".headline"));
    expect(await cause.locator(".failure:not([open]) .id").allInnerTexts()).toEqual([
      "integrity.fresh-pass",
      "integrity.right-bytes",
      "peek.admission",
    ]);
    const peek = byId(page, "failure-peek.admission");
    await pressByKeyboard(summaryOf(peek));
    expect(await peek.locator(".steps > .bad").innerText()).toMatch(/peek .*wrong/);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
  });

  test("a command that was copied shows the failure again, in the folder that the page names", async () => {
    const page = await onPhone(oneBug());
    await pressByKeyboard(page.getByRole("button", { name: "Copy the replay command" }));
    await page.getByText("Copied.").waitFor();
    const folder = await page.locator(".folder").first().innerText();
    expect(folder).toBe(project);
    const field = page.getByRole("searchbox");
    await pressByKeyboard(field, "ControlOrMeta+V");
    const { code, stdout } = await execute(["sh", "-c", await field.inputValue()], folder);
    expect([code, stdout]).toEqual([1, expect.stringContaining("FAIL integrity.every-read")]);
  });

  test("Back returns to the link, although that opened a failure above it", async () => {
    const page = await onPhone(oneBug());
    await pressByKeyboard(summaryOf(byId(page, "peek.admission")));
    const link = byId(page, "peek.admission").getByRole("link", { name: "See the failure" });
    await pressByKeyboard(link, "Shift");
    const { top } = await boxOf(link);
    await page.keyboard.press("Enter");
    await page.waitForURL(/#failure-peek/);
    await expectInView(byId(page, "failure-peek.admission").locator(".versus"));
    await page.goBack();
    await expect.poll(() => link.evaluate((it) => it === document.activeElement)).toBe(true);
    expect(Math.abs((await boxOf(link)).top - top)).toBeLessThan(1);
  });

  test("in print every failure is open, and the page is light", async () => {
    const page = await openPage(oneBug(), { viewport: PHONE, colorScheme: "dark" });
    const stepLists = () =>
      page.locator(".failure > .steps").evaluateAll((all) => all.map((it) => it.checkVisibility()));
    expect(await stepLists()).toEqual([true, false, false, false]);
    await page.emulateMedia({ media: "print" });
    expect(await stepLists()).toEqual([true, true, true, true]);
    expect(await page.evaluate(() => getComputedStyle(document.body).color)).toBe("rgb(26, 32, 42)");
  });
});

describe.skipIf(!executablePath)("the page on a phone", () => {
  test("draws a race: the wrong read is sent after the damage, while an earlier one is under way", async () => {
    const page = await onPhone(race());
    const wrong = await boxOf(page.locator(".race .bad"));
    const damage = await boxOf(page.locator('.race [title^="damage"]'));
    const reads = await Promise.all((await page.locator('.race .info[title*="read_range"]').all()).map(boxOf));
    expect(wrong.left).toBeGreaterThanOrEqual(damage.right);
    expect(reads.some(({ left, right, top }) => left < damage.left && right > wrong.left && top !== wrong.top)).toBe(
      true,
    );
    expect(wrong.right).toBeLessThan(PHONE.width);
    const number = await page.locator(".steps > .bad").getAttribute("value");
    expect(await page.locator(".race .bad b").innerText()).toBe(`${number} ✕`);
    expect(await page.locator(".race figcaption").innerText()).toContain(`Step ${number} got the wrong answer`);
  });

  test("finds a requirement by its words, hides what passed, and opens a topic in place", async () => {
    const trusted = checks({ "pass.blocks": { trusted: { "pass.blocks": "its own counts" } } });
    const page = await onPhone(await written(reportOf({ checks: trusted, failures: [failure("read.pin")] })));
    const before = await shownIds(page);
    await pressByKeyboard(page.getByRole("searchbox"));
    await page.keyboard.type("Symbolic  link");
    expect(await shownIds(page)).toEqual(["integrity.special-files"]);
    expect(await page.locator("#matches").innerText()).toMatch(/^1 of \d+ requirements$/);
    await page.keyboard.press("Escape");
    expect(await shownIds(page)).toEqual(before);

    for (const name of [/passed/, /not applicable/])
      await pressByKeyboard(page.getByRole("checkbox", { name }), "Space");
    expect(await shownIds(page)).toEqual(["read.pin", "pass.blocks"]);
    await pressByKeyboard(page.getByRole("checkbox", { name: /passed/ }), "Space");

    const topic = summaryOf(page.locator(".topic").nth(1));
    await pressByKeyboard(topic, "Shift");
    const closed = await boxOf(topic);
    await page.keyboard.press("Enter");
    expect([await boxOf(topic), await shownIds(page)]).toEqual([closed, expect.arrayContaining(["wire.envelope"])]);
  });

  test("a link shows a requirement that the search had hidden", async () => {
    const page = await onPhone(await written(reportOf({ failures: [failure("read.pin")] })));
    await pressByKeyboard(page.getByRole("searchbox"));
    await page.keyboard.type("symbolic link");
    await pressByKeyboard(page.getByRole("link", { name: "Its checks" }));
    await page.waitForURL(/#read.pin/);
    await expectInView(byId(page, "read.pin").locator(".checks"));
  });

  test("a requirement shows each check with its own state and cases, and the one that found its failure", async () => {
    const covers = ["read.pin"];
    const all = [
      ...checks(),
      check("never-ran", { covers, state: "not_applicable", reason: "no hold", cases: 0 }),
      check("cut-short", { covers, state: "unverified", reason: "its cases stop at the failure of read.pin" }),
      check("bystander", { covers: ["read.bytes"], cases: 7 }),
      check("empty", { covers: ["read.bytes"], cases: 0 }),
    ];
    const page = await onPhone(
      await written(reportOf({ checks: all, failures: [failure("read.pin", { check: "bystander" })] })),
    );
    const opened = async (id: string) => {
      await pressByKeyboard(summaryOf(byId(page, id)));
      return (await byId(page, id).locator(".checks li").allInnerTexts()).map((it) => it.replace(/\s+/g, " ").slice(2));
    };
    expect(await opened("read.pin")).toEqual([
      "found the failure bystander 7 cases · it came upon this while testing something else",
      "ran read.pin 2 cases",
      "not applicable never-ran 0 cases · no hold",
      "failed cut-short 2 cases · its cases stop at the failure of read.pin",
    ]);
    expect((await opened("read.bytes")).slice(-2)).toEqual(["passed bystander 7 cases", "no case empty 0 cases"]);
  });

  test("a flip, a forgery and a restore keep their labels, and their result in view", async () => {
    const scenario = scenarioTrace();
    const { artifact, result } = pieceAt(scenario, 11);
    const page = await onPhone(await written(reportOf(), { scenario, failures: {} }));
    const forge = page.getByRole("checkbox", { name: /Forge/ });
    const after = async (control: Locator) => {
      await pressByKeyboard(control, "Space");
      await expectInView(page.locator("#outcome"));
      await expectInView(control);
      expect(await page.locator("#outcome dt").allInnerTexts()).toEqual(["Recorded", "Computed"]);
      return page.locator("#outcome strong, #outcome dd").allInnerTexts();
    };
    const unlike = (hash: unknown) => expect.stringMatching(`^(?!${hash})[0-9a-f]{64}$`);
    const whole = artifact.artifact_sha256;

    expect(await after(page.getByRole("button", { name: "Flip a byte", exact: true }))).toEqual([
      expect.stringContaining("Refused: at offset 65536"),
      result.range_sha256,
      unlike(result.range_sha256),
    ]);
    expect(await after(forge)).toEqual([expect.stringContaining("complete SHA-256 is wrong"), whole, unlike(whole)]);
    const intact = [expect.stringContaining("complete SHA-256 matches"), whole, whole];
    expect(await after(page.getByRole("button", { name: "Restore" }))).toEqual(intact);
    expect([await forge.isChecked(), await page.locator("[aria-pressed=true]").count()]).toEqual([false, 0]);
    const first = page.getByRole("button", { name: "at offset 0:" });
    expect((await after(first))[0]).toContain("Refused: at offset 0");
    expect(await after(first)).toEqual(intact);
  });

  test("the ledger's rows say what was read, and a run marks the field in which the interfaces differ", async () => {
    const scenario = scenarioTrace();
    const { run_id, artifact } = pieceAt(scenario, 1);
    const { artifact_id } = artifact;
    const rest = [
      { cursor: 1, run_id, tool: "read_range", stage: "completed", principal: "a" },
      { cursor: 2, run_id: "b", tool: "read_range", stage: "completed", artifact_id, offset: 70_000, length: 9 },
      { cursor: 3, run_id: "c", tool: "transfer", stage: "failed", error: { code: "interrupted" }, lease_id: "mine" },
    ];
    scenario.ledgers = [{ rest, stream: [{ ...rest[0], principal: "z" }, ...rest.slice(1)] }];
    const page = await onPhone(await written(reportOf(), { scenario, failures: {} }));
    const rows = await page.locator(".run > summary").allInnerTexts();
    expect(rows.map((row) => row.replace(/\s+/g, " "))).toEqual([
      expect.stringMatching(/^read_range ✕ differs offset 8,192, length 8,192 artifact \w{4}…\w{4} completed/),
      expect.stringMatching(/^read_range offset 70,000, length 9 artifact/),
      expect.stringMatching(/^transfer lease mine failed: interrupted/),
    ]);
    const run = page.locator(".run").first();
    await pressByKeyboard(summaryOf(run));
    expect(await run.locator("tr:has(mark)").last().locator("td").allInnerTexts()).toEqual(["principal", '"a"', '"z"']);
  });

  test("a stream's failure shows the events around the fault, and folds steps that are alike", async () => {
    const real = await onPhone(repeatedEvent());
    const [, place, cursor] = /^event (\d+) .* cursor (\d+)/.exec(await real.locator(".headline").innerText()) ?? [];
    const cells = await real.locator(".failure > .events tr:has(mark) td").allInnerTexts();
    expect([cells[0], cells[2]]).toEqual([`event ${place}`, expect.stringMatching(`^cursor ${cursor}: `)]);

    const events = Array.from({ length: 500 }, (_, index) => ({ cursor: index + 1, tool: "peek", stage: "started" }));
    const found = judgeSameEvents("stream.replay", "the stream", events, events.toSpliced(300, 1));
    const steps = ["subscribe", ...Array.from({ length: 38 }, (_, index) => `read at ${index} → ok`), "close"];
    const page = await onPhone(await written(reportOf({ failures: [failure("stream.replay", { ...found, steps })] })));
    expect(await page.locator(".failure .events td:first-child").allInnerTexts()).toEqual(
      [299, 300, 301, 302, 303].map((it) => `event ${it}`),
    );
    expect(await page.locator(".failure mark").innerText()).toMatch(/^cursor 302: peek started/);
    const shownSteps = () => page.locator(".steps li[value]").filter({ visible: true }).count();
    expect(await shownSteps()).toBe(3);
    await pressByKeyboard(page.getByText("Steps 3 to 39 are like earlier ones"));
    expect(await shownSteps()).toBe(40);
  });

  test("the page of a very large report stays small", async () => {
    const rest = Array.from({ length: 3_000 }, (_, index) => ({ cursor: index, run_id: `${index}`, tool: "peek" }));
    const trace = { deliveries: [], ledgers: [{ rest, stream: rest.slice(1) }] };
    const ofLedger = REQUIREMENTS.filter(({ profile }) => profile === "ledger").map(({ id }) => id);
    const long = "x".repeat(100_000);
    const report = reportOf({ failures: ofLedger.map((id) => failure(id, { actual: long, log: long })) });
    const directory = await written(report, { failures: Object.fromEntries(ofLedger.map((id) => [id, trace])) });
    const size = (name: string) => statSync(join(directory, name)).size;
    expect(size("index.html")).toBeLessThan((size("report.json") + size("evidence.json")) / 15);
    const page = await onPhone(directory);
    expect(await page.locator(".failure").count()).toBe(ofLedger.length);
    expect(await page.locator("*").count()).toBeLessThan(30_000);
  });
});
