import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import picomatch from "picomatch";
import { afterAll, describe, expect, test } from "vitest";
import { findProgram, skipFor } from "../fixtures/testing/programs.ts";
import { packageFile } from "../spec/installation.ts";
import { execute, writeFiles } from "./testing/command.ts";

const CHECKOUT = dirname(packageFile("package.json"));
const root = mkdtempSync(join(tmpdir(), "rangecheck-package-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** The path of a Node 24, which `.ci/run` installs. */
const node24 = process.env.RANGECHECK_NODE_24 ?? skipFor("RANGECHECK_NODE_24");

async function succeed(command: string[], cwd: string, node = process.execPath) {
  // Without the checkout's node_modules/.bin, which npm puts on PATH.
  const outside = process.env.PATH?.split(delimiter).filter((it) => !it.startsWith(CHECKOUT)) ?? [];
  const { code, output } = await execute(command, cwd, { PATH: [dirname(node), ...outside].join(delimiter) });
  expect(code, output).toBe(0);
  return output;
}

const install = (folder: string, ...packages: string[]) =>
  succeed(["npm", "install", "--engine-strict", "--prefer-offline", "--no-audit", "--no-fund", ...packages], folder);

let tarball: Promise<string> | undefined;

function packed() {
  tarball ??= succeed(["npm", "pack", "--pack-destination", root], CHECKOUT).then(() =>
    join(root, readdirSync(root).find((name) => name.endsWith(".tgz")) ?? ""),
  );
  return tarball;
}

/** A repository of the working tree as it is, committed or not. */
async function gitUrl() {
  const repository = join(root, "repository");
  execFileSync("git", ["init", "--quiet", repository]);
  const git = ["git", "--git-dir", join(repository, ".git"), "--work-tree", CHECKOUT];
  await succeed([...git, "add", "--all"], CHECKOUT);
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  await succeed([...git, ...author, "commit", "--no-gpg-sign", "--message", "test"], CHECKOUT);
  return `git+${pathToFileURL(repository)}`;
}

const USER_FILES = {
  "rangecheck.config.ts": `
    import { type Driver, defineConfig, httpDriver } from "rangecheck";
    export default defineConfig({
      command: ["node_modules/.bin/rangecheck-ref", "target"],
      async driver(endpoint): Promise<Driver> {
        const driver = await httpDriver(endpoint);
        return { ...driver, describe: async () => ({ ...(await driver.describe()), name: "through-my-driver" }) };
      },
    });
    // @ts-expect-error The types are there, and are not \`any\`.
    defineConfig({ transport: "pigeon" });`,
  "server.test.ts": `
    import { testServer } from "rangecheck/vitest";
    import config from "./rangecheck.config.ts";
    testServer(config, { only: "close.result,close.ends-lease", effort: 0.05 });`,
};

describe.each([
  ["npm pack", packed],
  ["a git URL", gitUrl],
])("installed from %s", (_how, source) => {
  const folder = mkdtempSync(join(root, "user-"));
  // Both ways install the same files, and other tests make whole runs on this Node, so one whole run on Node 24 is enough.
  async function qualifies(whole: boolean, node?: string) {
    const part = whole ? [] : ["--only", "read.pin,stream.replay,transfer.range,crash.state"];
    const output = await succeed(["npx", "--no", "rangecheck", "run", "--effort", "0.05", ...part], folder, node);
    expect(output).toMatch(whole ? /^qualified /m : /^accepted /m);
  }

  test("it has what users need, and no native build, test or mutant", async () => {
    writeFiles(folder, { "package.json": "{}" });
    await install(folder, await source());
    const files = readdirSync(join(folder, "node_modules"), { recursive: true, encoding: "utf8" });
    const needed = ["rangecheck/spec/reads.md", "rangecheck/spec/derived/openapi.json", ".bin/rangecheck-ref"];
    expect(files).toEqual(expect.arrayContaining(needed));
    const unwanted =
      /^rangecheck\/(?!node_modules).*(\.test\.|testing|mutants|variants|suites\/matrix)|^(vitest|msw|pg|@aws-sdk|@modelcontextprotocol)$|\/build\/Release$/;
    expect(files.filter((it) => unwanted.test(it))).toEqual([]);
  });

  test("the reference is accepted on this Node", () => qualifies(false));

  test("both sides speak MCP with no SDK installed", async () => {
    const options = ["--transport", "mcp", "--only", "mcp.client", "--effort", "0.05"];
    expect(await succeed(["npx", "--no", "rangecheck", "run", ...options], folder)).toMatch(/Musts +[1-9]\d* passed/);
  });

  test.skipIf(!node24)("the reference qualifies on Node 24", async () => {
    expect(await succeed(["node", "--version"], folder, node24)).toMatch(/^v24\./);
    await qualifies(source !== packed, node24);
  });

  test("a TypeScript driver runs, on each Node", async () => {
    writeFiles(folder, USER_FILES);
    for (const node of new Set([process.execPath, node24 ?? process.execPath])) {
      const output = await succeed(["npx", "--no", "rangecheck", "run", "--only", "read.pin"], folder, node);
      expect(output).toContain("through-my-driver");
    }
  });

  test("the vitest binding runs, and the types check", async () => {
    await install(folder, "vitest@4", "@types/node@20");
    expect(await succeed(["npx", "--no", "vitest", "run"], folder)).toMatch(/Tests +([3-9]|\d\d+) passed/);
    const options = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--allowImportingTsExtensions"];
    await succeed([packageFile("node_modules/.bin/tsc"), ...options, "--types", "node", "server.test.ts"], folder);
  });
});

const LINK = /\]\((?![a-z]+:|#)([^)#\s]+)/g;
const PATH =
  /(?<![\w./-])(?:node_modules\/rangecheck\/)?((?:dist\/(?:suites|reference|fixtures)|fixtures|spec|docs|suites)\/[\w./*-]*[\w*])/g;

test("every relative link and file path in the shipped docs is in the tarball", async () => {
  const folder = mkdtempSync(join(root, "unpacked-"));
  execFileSync("tar", ["-xzf", await packed(), "--strip-components=1", "-C", folder]);
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const named = files
    .filter((file) => file.endsWith(".md"))
    .flatMap((page) => {
      const text = readFileSync(join(folder, page), "utf8");
      const links = [...text.matchAll(LINK)].map(([, link]) => join(dirname(page), link));
      // What is written for work in a checkout may name its sources.
      const paragraphs =
        page === "docs/development.md" ? [] : text.split("\n\n").filter((it) => !/in a checkout/i.test(it));
      const paths = [...paragraphs.join("\n").matchAll(PATH)].map(([, path]) => path);
      return [...links, ...paths].map((path) => ({ page, path }));
    });
  expect(named).toContainEqual({ page: "docs/drivers.md", path: "fixtures/signed-urls/nginx.config.ts" });
  expect(
    named.filter(({ path }) => !existsSync(join(folder, path)) && !files.some((it) => picomatch(path)(it))),
  ).toEqual([]);
});

const NPM = ["npm", "install", "--engine-strict", "--prefer-offline", "--no-audit", "--no-fund"];
/** The example servers are built on it, as a user's own would be. */
const SDK = ["@modelcontextprotocol/server@2", "@modelcontextprotocol/client@2"];
const PNPM = ["npx", "--yes", "--prefer-offline", "pnpm@10", "add", "--prefer-offline"];

describe.for([
  { how: "npm, beside msw 2", add: NPM, msw: ["msw@2"], node: process.execPath },
  { how: "npm, beside msw 3", add: NPM, msw: ["msw@3"], node: node24 },
  { how: "pnpm, beside msw 2", add: PNPM, msw: ["msw@2"], node: process.execPath },
  { how: "pnpm, beside msw 3", add: PNPM, msw: ["msw@3"], node: node24 },
])("installed by $how", ({ add, msw, node }) => {
  const folder = mkdtempSync(join(root, "user-"));
  const runExample = (file: string) => {
    const options = ["--config", `node_modules/rangecheck/fixtures/${file}`, "--only", "read.pin", "--effort", "0.05"];
    return execute([node, "node_modules/rangecheck/dist/suites/cli/bin.js", "run", ...options], folder);
  };

  test.skipIf(!node)("the msw example of the docs runs", async () => {
    const page = readFileSync(packageFile("docs/test-your-client.md"), "utf8");
    writeFiles(folder, { "package.json": "{}", "msw.mjs": /```js\n(.*?)```/s.exec(page)[1] });
    await succeed([...add, await packed(), ...msw, ...SDK], folder, node);
    expect(await succeed(["node", "msw.mjs"], folder, node)).toMatch(/^\S*2\S*$/m);
  });

  for (const [file, program] of [
    ["examples/stdio-mcp/rangecheck.config.ts", "node"],
    ["examples/mounted-mcp/rangecheck.config.ts", "node"],
    ["signed-urls/nginx.config.ts", "nginx"],
    ["signed-urls/s3.config.ts", "weed"],
  ]) {
    // The S3 server is slow to start, so one install stands for all.
    if (program === "weed" && (add !== PNPM || msw[0] !== "msw@2")) continue;
    test.skipIf(!node || !findProgram(program))(`the driver ${file} runs`, async () => {
      const { code, output } = await runExample(file);
      expect(code, output).toBeLessThan(2);
      const report = JSON.parse(readFileSync(join(folder, "reports/latest/report.json"), "utf8"));
      expect(report.cases).toBeGreaterThan(0);
    });
  }
});
