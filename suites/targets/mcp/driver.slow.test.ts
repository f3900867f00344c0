import { expect, test } from "vitest";
import { MUTANTS } from "../../../fixtures/mutants/index.ts";
import { packageFile } from "../../../spec/installation.ts";
import { changed, run } from "../../testing/command.ts";

const STATEFUL = [process.execPath, "--import", "tsx", packageFile("suites/testing/stateful-mcp.ts")];

test.each([
  ["the reference", ["--effort", "0.2"]],
  ["a stateful server on the official SDK", ["--effort", "0.05", "--", ...STATEFUL]],
])("%s qualifies over MCP", async (_name, args) => {
  const { report, output, having } = await run(["--transport", "mcp", ...args], packageFile("."));
  expect([report.verdict, report.target.transport], output).toEqual(["qualified", "mcp"]);
  expect(having("not_applicable")).toEqual(["input.malformed", "input.size"]);
});

test.each([
  "base64-url-safe",
  "error-quotes-the-slice",
  "numeric-strings-coerced",
  "grant-decision-cached",
  "lease-usable-by-other-principal",
  "expiry-never-enforced",
  "only-slice-verified",
  "no-recheck-of-policy",
  "closes-in-memory-only",
  "refused-read-not-recorded",
])("the mutant %s is caught over MCP", async (name) => {
  const breaks = MUTANTS.find((it) => it.name === name)?.breaks ?? "";
  const { having } = await run([
    "--transport",
    "mcp",
    "--only",
    breaks,
    "--bail",
    "--no-shrink",
    "--",
    ...changed(name),
  ]);
  expect(having("fail")).toContain(breaks);
});
