import { join } from "node:path";
import { expect, test } from "vitest";
import { casesOf } from "../../engine/cases.ts";
import { changed, run } from "../../testing/command.ts";
import { EXPLORER_CHECKS } from "./index.ts";
import { Meeting } from "./meeting.ts";

test("the explorer alone finds a fault, shrinks it to the steps that matter, and replays it", async () => {
  const target = ["--", ...changed("lease-usable-by-other-principal")];
  const { report, out } = await run([
    "--explore",
    "--only",
    "scope.lease",
    "--shard",
    "1/4",
    "--bail",
    "--seed",
    "3",
    ...target,
  ]);
  expect(report.causes).toMatchObject([{ requirement: "scope.lease" }]);
  const failure = report.failures.find(({ requirement }) => requirement === "scope.lease");
  expect(failure?.steps.length).toBeLessThanOrEqual(4);
  expect(failure?.wrong_step).toBe(failure?.steps.length);
  expect((await run(["--replay", join(out, "replays/scope.lease.json"), ...target])).having("fail")).toEqual([
    "scope.lease",
  ]);
});

test("its programs use every kind of step, and none uses all", () => {
  const programs = EXPLORER_CHECKS.flatMap((check) => casesOf(check, 1, 1)).flat();
  const kinds = programs.map(({ steps }) => new Set(steps.map((step) => step.do)));
  const all = new Set(kinds.flatMap((it) => [...it]));
  expect(all.size).toBe(28);
  expect(kinds.filter(({ size }) => size === all.size)).toEqual([]);
});

test("a meeting does its work once, and does not wait for a program that has left", async () => {
  const meeting = new Meeting(3);
  let done = 0;
  const met = Promise.all([1, 2].map(() => meeting.join(async () => void done++)));
  expect(done).toBe(0);
  meeting.leave();
  await met;
  expect(done).toBe(1);
});
