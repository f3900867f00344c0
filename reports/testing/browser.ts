import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { findProgram } from "../../fixtures/testing/programs.ts";

export const executablePath = findProgram("chromium");

let launched: Promise<Browser> | undefined;
afterAll(async () => (await launched)?.close());

/** Opens a run's page from disk, offline. The test fails on any error in the page, and on any further request. */
export async function openPage(directory: string, options: BrowserContextOptions = {}): Promise<Page> {
  launched ??= chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const page = await (await launched).newPage({ offline: true, reducedMotion: "reduce", ...options });
  const url = pathToFileURL(join(directory, "index.html")).href;
  const trouble: string[] = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("request", (request) => request.url() === url || trouble.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(trouble).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const MOST_TABS = 200;

/** Reaches an element as a reader without a mouse does, and presses a key there. */
export async function pressByKeyboard(target: Locator, key = "Enter"): Promise<void> {
  const { keyboard } = target.page();
  const handle = await target.elementHandle();
  const step = () =>
    handle?.evaluate((it) => {
      const focused = document.activeElement ?? document.body;
      if (focused === it) return undefined;
      return focused.compareDocumentPosition(it) & Node.DOCUMENT_POSITION_FOLLOWING ? "Tab" : "Shift+Tab";
    });
  for (let tabs = 0; tabs < MOST_TABS; tabs++) {
    const next = await step();
    if (!next) return keyboard.press(key);
    await keyboard.press(next);
  }
  throw new Error(`${MOST_TABS} presses of Tab did not reach ${target}.`);
}
