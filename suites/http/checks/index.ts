import { FILES, type ServedFile } from "../../../fixtures/generators/served-files.ts";
import type { RequirementId } from "../../../spec/requirements.ts";
import type { HttpCheck } from "../check.ts";
import { CHANGE_CHECKS } from "./changes.ts";
import { codingChecks } from "./codings.ts";
import { conditionChecks } from "./conditions.ts";
import { downloadChecks } from "./downloads.ts";
import { numberChecks } from "./numbers.ts";
import { rangeChecks } from "./ranges.ts";

/** Every answer is held to these, whichever check asked for it. */
const EVERYWHERE: RequirementId[] = [
  "http.responsive",
  "http.message",
  "http.whole",
  "http.independent",
  "http.range-bytes",
  "http.content-range",
  "http.range-asked",
  "http.satisfiable",
  "http.unsatisfiable",
  "http.multipart",
  "http.partial-fields",
  "http.validator-form",
];

/** The checks, with their cases drawn from these files. The plainest come first, and so find a failure first. */
export const checksFor = (files: ServedFile[]): HttpCheck[] =>
  [
    ...rangeChecks(files),
    ...CHANGE_CHECKS,
    ...numberChecks(files),
    ...conditionChecks(files),
    ...codingChecks(files),
    ...downloadChecks(files),
  ].map((check) => ({ ...check, alsoTests: [...EVERYWHERE, ...(check.alsoTests ?? [])] }));

export const HTTP_CHECKS = checksFor(FILES);
