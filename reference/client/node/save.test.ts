import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../testing/served.ts";
import { save } from "./save.ts";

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
