import { expect, test } from "vitest";
import { REQUIREMENTS, SUITE_OF_PROFILE } from "../../../spec/requirements.ts";
import { casesOf } from "../../engine/cases.ts";
import { SERVER_CHECKS } from "./index.ts";

const saved = (check, seed: number, effort = 1) =>
  casesOf(check, seed, effort).map((given) => check.stored?.save(given) ?? given);

test("every server requirement has a check that it cannot pass without", () => {
  const covered = new Set(SERVER_CHECKS.filter(({ supplementary }) => !supplementary).flatMap(({ covers }) => covers));
  const missing = REQUIREMENTS.filter(({ id, profile }) => SUITE_OF_PROFILE[profile] === "run" && !covered.has(id));
  expect(missing).toEqual([]);
});

test("no two checks have one id", () => {
  expect(new Set(SERVER_CHECKS.map(({ id }) => id)).size).toBe(SERVER_CHECKS.length);
});

test("the seed fixes the cases, and more effort only adds to them", () => {
  for (const check of SERVER_CHECKS) {
    const cases = saved(check, 7);
    expect(saved(check, 7, 2).slice(0, cases.length), check.id).toEqual(cases);
  }
  expect(SERVER_CHECKS.map((check) => saved(check, 8))).not.toEqual(SERVER_CHECKS.map((check) => saved(check, 7)));
});

test("every case comes back whole from a replay file", () => {
  for (const check of SERVER_CHECKS) {
    const cases = saved(check, 7);
    expect(JSON.parse(JSON.stringify(cases)), check.id).toEqual(cases);
  }
});
