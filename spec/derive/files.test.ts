import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PROFILES, REQUIREMENTS } from "../requirements.ts";
import { DERIVED_DIRECTORY, derivedFiles } from "./files.ts";

const files = derivedFiles();

test.each([...files])("derived/%s is current (if not: npm run derive)", (name, text) => {
  expect(readFileSync(new URL(name, DERIVED_DIRECTORY), "utf8")).toBe(text);
});

test("derived/ holds nothing else", () => {
  expect(readdirSync(DERIVED_DIRECTORY).sort()).toEqual([...files.keys()].sort());
});

test("every list item of the prose that begins with an id is a requirement of a known profile", () => {
  const pages = new Set(REQUIREMENTS.map(({ page }) => page));
  const items = [...pages].flatMap((page) =>
    readFileSync(new URL(`../${page}`, import.meta.url), "utf8").match(/^- `/gm),
  );
  expect(items).toHaveLength(REQUIREMENTS.length);
  expect(new Set(REQUIREMENTS.map(({ profile }) => profile))).toEqual(new Set(PROFILES));
});

test("the vectors agree with values known from elsewhere", () => {
  const [empty, , alphabet] = JSON.parse(files.get("vectors.json"));
  expect(empty.reads[0].result.range_sha256).toBe("e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  expect(alphabet.reads[0].result.data_base64).toBe("+/+/+w==");
});
