import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { REQUIREMENTS } from "../../spec/requirements.ts";
import { changed, project, rangecheck, run } from "../testing/command.ts";
import { attachmentOf, configOf } from "./attachment.ts";
import { checkedConfig } from "./config.ts";

const FILE = "rangecheck.config.ts";
const QUICK = ["--only", "read.pin", "--effort", "0.05"];
const withDriver = (methods: string) => `
  import { defineConfig, type Driver, httpDriver } from "rangecheck";
  export default defineConfig({
    command: ${JSON.stringify(changed())},
    driver: async (endpoint): Promise<Driver> => ({ ...(await httpDriver(endpoint)), ${methods} }),
  });`;

describe("a config file", () => {
  test.each(["module", "commonjs"])("is found in a package of type %s", async (type) => {
    const folder = project({ "package.json": JSON.stringify({ type }), [FILE]: withDriver("") });
    const { report, having } = await run(QUICK, folder);
    expect([report.target.transport, having("pass")]).toEqual(["a driver", ["read.pin"]]);
  });

  test("gives way to flags", async () => {
    const settings = {
      url: "http://127.0.0.1:1",
      controlUrl: "http://127.0.0.1:2",
      profile: ["reads"],
      transport: "mcp",
    };
    const config = join(project({ "c.mjs": `export default ${JSON.stringify(settings)}` }), "c.mjs");
    expect(await configOf([], { config, url: "http://127.0.0.1:3" })).toEqual({
      ...settings,
      url: "http://127.0.0.1:3",
    });
    const flags = { transport: "http" as const, profile: ["ledger" as const] };
    expect(await configOf(["server"], { config, ...flags })).toEqual({ command: ["server"], ...flags });
  });

  test.each([
    [{ comand: ["x"] }, '"comand"'],
    [{ command: "node server.js" }, "command: expected a list of words"],
    [{ url: "localhost:80" }, "url:"],
    [{ profile: ["client"] }, "profile.0:"],
    [{ driver: {} }, "driver: expected a function"],
    [{ driver() {}, transport: "mcp" }, "either driver or transport"],
    [{ url: "http://127.0.0.1" }, "go together"],
    [{}, "names no target"],
  ])("like %j is refused", (config, message) => {
    expect(() => attachmentOf(checkedConfig(config, FILE))).toThrow(message);
  });

  test.each([
    ["a syntax error", "export default {{", `Cannot load ${FILE}`],
    ["no default export", "export const config = {};", "export default defineConfig"],
    ["a driver that lacks a method", withDriver("grant: undefined"), "grant: expected a function"],
    ["a set-up call that throws", withDriver("grant() { throw new Error('boom'); }"), "grant threw Error: boom"],
    ["a bug in call", withDriver("call: (it) => it.no.such"), "call threw TypeError"],
    ["a wrong result", withDriver("retain: async () => ({ artifact_id: 5 })"), "retain returned { artifact_id: 5 }"],
    ["an unknown requirement", withDriver("uncredited: { 'read.byte': 'x' }"), "read.byte is no requirement"],
  ])("with %s ends the run with its cause and no verdict", async (_name, source, message) => {
    const { code, stderr } = await rangecheck(["run", ...QUICK], project({ [FILE]: source }));
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("rangecheck itself");
    expect(code).toBe(2);
  });
});

test("init writes a config that works, and never over another", async () => {
  const folder = project();
  expect((await rangecheck(["init", "--transport", "mcp"], folder)).code).toBe(0);
  expect((await run(QUICK, folder)).report).toMatchObject({
    verdict: "accepted",
    target: { transport: "mcp 2025-11-25 and 2026-07-28" },
  });
  const written = readFileSync(join(folder, FILE), "utf8");
  expect((await rangecheck(["init", "--", "other"], folder)).stderr).toContain("exists already");
  expect(readFileSync(join(folder, FILE), "utf8")).toBe(written);
});

test("list shows every requirement, and explain one with its checks", async () => {
  const listed: { checks: string[] }[] = JSON.parse((await rangecheck(["list", "--json"])).stdout);
  expect(listed).toMatchObject(REQUIREMENTS);
  expect(listed.filter(({ checks }) => checks.length === 0)).toEqual([]);
  expect((await rangecheck(["explain", "read.pin"])).stdout).toMatch(/state_mismatch[\s\S]*read-with-a-wrong-hash/);
  expect((await rangecheck(["explain", "read.pins"])).stderr).toContain("read.pin, ");
});
