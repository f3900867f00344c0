import { expect, test } from "vitest";
import { PAGING_ROWS } from "../../fixtures/survey/paging.ts";
import { scratch } from "../../reports/testing/runs.ts";
import { examine } from "../measure/survey/examine.ts";

test.each([
  ["@modelcontextprotocol/server-filesystem", "failed"],
  ["read-last-lines", "qualified"],
])("the suite and the direct observations agree on %s", async (name, verdict) => {
  const row = PAGING_ROWS.find((it) => it.name === name);
  expect(await examine(row, 1, scratch())).toMatchObject({ verdict, problems: [] });
});
