import { expect, test } from "vitest";
import { MUTANTS } from "../../../fixtures/mutants/index.ts";
import { packageFile } from "../../../spec/installation.ts";
import { requirement } from "../../../spec/requirements.ts";
import { changed, run } from "../../testing/command.ts";

const STATEFUL = [process.execPath, "--import", "tsx", packageFile("suites/testing/stateful-mcp.ts")];

const BOTH = "mcp 2025-11-25 and 2026-07-28";

test.each([
  ["the reference", BOTH, ["--effort", "0.1"]],
  [
    "a stateful server on version 1 of the SDK",
    "mcp 2025-11-25",
    ["--effort", "0.05", "--profile", "reads,ledger", "--", ...STATEFUL],
  ],
])("%s qualifies over %s", async (_name, transport, args) => {
  const { report, output, having } = await run(["--transport", "mcp", ...args], packageFile("."));
  expect([report.verdict, report.target.transport], output).toEqual(["qualified", transport]);
  const ofReads = having("not_applicable").filter((id) => requirement(id).profile === "reads");
  expect([ofReads, having("fail")]).toEqual([["wire.content-type", "input.malformed", "input.size"], []]);
});

test("a server of the new era alone passes, and the report names that revision", async () => {
  const target = changed("mcp-new-era-only", "mcp-schemas-with-own-formats");
  const { report, having, output } = await run(["--transport", "mcp", "--only", "mcp", "--", ...target]);
  expect(output).not.toContain("unknown format");
  expect(report.target.transport).toBe("mcp 2026-07-28");
  expect(having("pass")).toEqual(["mcp.tools", "mcp.output-schema", "mcp.text", "mcp.client"]);
});

test.each([
  ["old", "2025-11-25"],
  ["new", "2026-07-28"],
])("a fault in the %s era alone is caught, and its step names %s", async (era, revision) => {
  const target = changed(`mcp-refusals-unflagged-in-the-${era}-era`);
  const { report } = await run(["--transport", "mcp", "--only", "wire.status", "--no-shrink", "--", ...target]);
  expect([report.verdict, report.target.transport]).toEqual(["failed", BOTH]);
  expect(report.failures[0]?.steps.at(-1)).toContain(`(MCP ${revision})`);
});

test.each([
  "mcp-no-tools-list-in-the-old-era",
  "mcp-schema-rejects-refusals",
  "mcp-no-text",
  "mcp-tools-capability-not-declared",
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
