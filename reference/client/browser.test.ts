import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../fixtures/testing/programs.ts";
import { served } from "../testing/served.ts";

const executablePath = findProgram("chromium");

function bundle() {
  const entryPoints = [fileURLToPath(new URL("index.ts", import.meta.url))];
  return build({ entryPoints, bundle: true, platform: "browser", globalName: "client", write: false, metafile: true });
}

test("the core bundles for a browser, with one library", async () => {
  const { inputs } = (await bundle()).metafile;
  const libraries = Object.keys(inputs).filter((path) => path.includes("node_modules"));
  expect(libraries.filter((path) => !path.includes("@noble/hashes"))).toEqual([]);
});

test.skipIf(!executablePath)("the core downloads an artifact and reads the ledger in Chromium", async () => {
  const { url, token, handle, bytes, recorded } = await served();
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.route(`${url}/`, (route) => route.fulfill({ contentType: "text/html", body: "<!doctype html>" }));
  await page.goto(url);
  await page.addScriptTag({ content: (await bundle()).outputFiles[0].text });

  const seen = await page.evaluate(
    async ({ handle, ...connection }) => {
      const { download, events, Pieces } = globalThis.client;
      const pieces = new Pieces(handle, new Map());
      await download(pieces, connection);
      const chunks = await Array.fromAsync(pieces.bytes());
      return { bytes: chunks.flatMap((chunk) => [...chunk]), events: await Array.fromAsync(events(connection)) };
    },
    { url, token, handle },
  );
  expect(Buffer.from(seen.bytes).equals(bytes)).toBe(true);
  expect(seen.events).toEqual(recorded());
});
