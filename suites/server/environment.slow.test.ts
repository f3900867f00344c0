import { expect, test } from "vitest";
import { findProgram } from "../../fixtures/testing/programs.ts";
import { referenceCommand } from "../targets/reference-command.ts";
import { run } from "../testing/command.ts";

const ONLY = ["--effort", "0.1", "--only", "storage.unavailable,read.result"];
const NO_PROGRAMS = { PATH: "/nowhere" };

test.skipIf(!findProgram("strace"))("the reference claims power, and passes it and every storage failure", async () => {
  const { report, output, statusOf } = await run([
    "--only",
    "power,storage,limits-on-files,durable.leases,ledger.every-call",
  ]);
  expect(report, output).toMatchObject({ verdict: "accepted", failures: [] });
  for (const id of ["power.state", "power.events", "storage.unavailable"]) expect(statusOf(id)).toBe("pass");
  expect(Object.keys(report.inputs["storage failure"])).toEqual(expect.arrayContaining(["no writes", "failing reads"]));
});

test("without the means, a target keeps its verdict, and the report says what was not tried", async () => {
  const { report, output } = await run(ONLY, undefined, NO_PROGRAMS);
  expect(report, output).toMatchObject({
    verdict: "accepted",
    profiles: ["reads", "ledger", "crash", "transfer", "retention"],
  });
  expect(output).toContain("single writes, syncs and reads that fail; a loss of power: strace is not on PATH");
  expect(output).toContain("a low descriptor limit: prlimit is not on PATH");
});

test("power that --profile asks for is untested without the means", async () => {
  const { report, output, statusOf } = await run(
    ["--profile", "reads,power", "--only", "power"],
    undefined,
    NO_PROGRAMS,
  );
  expect([report.verdict, statusOf("power.state")], output).toEqual(["incomplete", "untested"]);
});

test("a command that does not start in the other locale is tested in the machine's own", async () => {
  const picky = ["sh", "-c", '[ "$LANG" != tr_TR.UTF-8 ] && [ -n "$TZ" ] && exec "$@"', "sh"];
  const { output, statusOf } = await run([
    "--effort",
    "0.1",
    "--only",
    "read.result",
    "--",
    ...picky,
    ...referenceCommand("target"),
  ]);
  expect(statusOf("read.result"), output).toBe("pass");
  expect(output).toContain("another time zone and locale: the target does not start in that locale");
});
