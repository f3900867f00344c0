import { expect, test } from "vitest";
import { SURVEY_ROWS } from "../../../fixtures/survey/index.ts";
import { findProgram } from "../../../fixtures/testing/programs.ts";
import { scratch } from "../../../reports/testing/runs.ts";
import { examine } from "./examine.ts";

const rowOf = (name: string) => SURVEY_ROWS.find((row) => row.name === name);
const withCurl = test.skipIf(!findProgram("curl"));

withCurl.each(["sirv", "http-server"])("the suite and the direct observations agree on %s", async (name) => {
  expect(await examine(rowOf(name), 1, scratch())).toMatchObject({ verdict: "failed", problems: [] });
});

withCurl("a failure with no confirmation, and a confirmation that does not hold, are both problems", async () => {
  const row = rowOf("send");
  const [_dropped, wrong, ...rest] = row.defects;
  const { problems } = await examine({ ...row, defects: [{ ...wrong, got: "418" }, ...rest] }, 1, scratch());
  expect(problems).toEqual([
    expect.stringMatching(/http.satisfiable failed, and has no confirmation/),
    expect.stringMatching(/http.if-match is not confirmed/),
  ]);
});
