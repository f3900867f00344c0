import { expect, test } from "vitest";
import { checks, failure, reportOf } from "../../reports/testing/runs.ts";
import { isRequirementId } from "../requirements.ts";
import { BUILDS_ON } from "./builds-on.ts";
import { withoutEchoes } from "./causes.ts";

const found = (requirement: string, more = {}) => ({ requirement, kind: "k", message: "m", ...more });

test.each([
  ["two faults", [found("read.pin"), found("page.query")], { "read.pin": [], "page.query": [] }],
  [
    "a plain rule that a check of durability trips over",
    [found("durable.leases", { broader: ["scope.lease"] }), found("scope.lease")],
    { "scope.lease": ["durable.leases"] },
  ],
  [
    "a plain rule that breaks only after a restart",
    [
      found("durable.revocations", { broader: ["close.ends-lease"] }),
      found("close.ends-lease", { narrower: ["durable.revocations"] }),
      found("crash.state"),
    ],
    { "durable.revocations": ["close.ends-lease", "crash.state"] },
  ],
  [
    "a peek that breaks the plain rule that a read breaks",
    ["integrity.every-read", "durable.leases", "peek.admission"].map((id) =>
      found(id, { broader: ["integrity.outside-range"] }),
    ),
    { "integrity.every-read": ["peek.admission"], "durable.leases": [] },
  ],
  [
    "two that explain each other",
    [found("read.pin", { broader: ["open.pins"] }), found("open.pins", { broader: ["read.pin"] })],
    { "open.pins": ["read.pin"] },
  ],
  [
    "a must beside a should",
    [found("pass.memory"), found("page.query", { broader: ["pass.memory"] })],
    { "page.query": [], "pass.memory": [] },
  ],
])("the causes of %s", (_what, findings, expected) => {
  const { causes } = reportOf({ findings, failures: findings.map(({ requirement }) => failure(requirement)) });
  expect(causes.map(({ requirement, related }) => [requirement, related])).toEqual(Object.entries(expected));
});

test("the explorer's finding is an echo only of a check's finding with its diagnosis", () => {
  const explored = found("scope.lease", { secondary: true });
  const all = (diagnosis: string) => [explored, found("durable.leases", { diagnoses: [diagnosis] })];
  const isEcho = (diagnosis: string) => !withoutEchoes(all(diagnosis)).includes(explored);
  expect([isEcho("scope.lease k"), isEcho("scope.lease other")]).toEqual([true, false]);
});

test("a requirement whose situation never arose is untested, although its checks are verified", () => {
  const status = (situations: string[]) =>
    reportOf({ checks: checks({ "recheck.close": { situations } }) }).requirements.find(
      ({ id }) => id === "recheck.close",
    )?.status;
  expect([status([]), status(["recheck.close"])]).toEqual(["untested", "pass"]);
});

test("what builds on what names requirements alone", () => {
  expect(
    Object.entries(BUILDS_ON)
      .flat(2)
      .filter((id) => !isRequirementId(String(id))),
  ).toEqual([]);
});
