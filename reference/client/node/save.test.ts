import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../../testing/served.ts";
import { save } from "./save.ts";

const system = vi.hoisted(() => ({ beforeNaming: (_path) => {}, hasLinks: true }));

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return {
    ...fs,
    renameSync(from, to) {
      if (system.hasLinks) system.beforeNaming(to);
      fs.renameSync(from, to);
    },
    linkSync(from, to) {
      system.beforeNaming(to);
      if (!system.hasLinks) throw Object.assign(new Error("no links here"), { code: "EPERM" });
      fs.linkSync(from, to);
    },
  };
});

test.for([true, false])("a file that appears at the last moment is not replaced (hard links: %s)", async (hasLinks) => {
  onTestFinished(() => Object.assign(system, { beforeNaming() {}, hasLinks: true }));
  const directory = scratch();
  const read = (name) => readFileSync(join(directory, name), "utf8");
  system.hasLinks = hasLinks;
  await save([Buffer.from("saved")], join(directory, "free"));
  system.beforeNaming = (path) => writeFileSync(path, "mine");
  await expect(save([Buffer.from("saved")], join(directory, "taken"))).rejects.toThrow("exists already");
  expect([readdirSync(directory).sort(), read("free"), read("taken")]).toEqual([["free", "taken"], "saved", "mine"]);
});

async function* halves(between) {
  yield Buffer.from("first ");
  between();
  yield Buffer.from("second");
}

test("a file that appears meanwhile is not replaced", async () => {
  const directory = scratch();
  const path = join(directory, "out");
  const chunks = halves(() => writeFileSync(path, "mine"));
  await expect(save(chunks, path)).rejects.toThrow("exists already");
  expect([readdirSync(directory), readFileSync(path, "utf8")]).toEqual([["out"], "mine"]);
});

test("nothing is at the path until the end, and the next attempt removes what a killed one left", async () => {
  const directory = scratch();
  const path = join(directory, "out");
  let midway = [];
  const chunks = () =>
    halves(() => {
      midway = readdirSync(directory);
    });
  await save(chunks(), path);
  expect(midway).toEqual([expect.stringMatching(/\.partial$/)]);

  const again = scratch();
  writeFileSync(join(again, midway[0]), "first ");
  await save(chunks(), join(again, "out"));
  expect([readdirSync(again), readFileSync(join(again, "out"), "utf8")]).toEqual([["out"], "first second"]);
});
