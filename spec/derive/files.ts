import { TOOLS } from "../protocol.ts";
import { Failure, INPUTS, successOf } from "../schemas/calls.ts";
import { AuthenticateFrame, LedgerEvent, Page, ServerFrame } from "../schemas/ledger.ts";
import { Report } from "../schemas/report.ts";
import { jsonSchemaOf, openApi } from "./openapi.ts";
import { requirementsFromProse } from "./prose.ts";
import { goldenVectors } from "./vectors.ts";

const SCHEMAS = {
  ...Object.fromEntries(TOOLS.map((tool) => [`${tool}.input`, INPUTS[tool]])),
  ...Object.fromEntries(TOOLS.map((tool) => [`${tool}.success`, successOf(tool)])),
  failure: Failure,
  event: LedgerEvent,
  page: Page,
  "authenticate-frame": AuthenticateFrame,
  "server-frame": ServerFrame,
  report: Report,
};

export const DERIVED_DIRECTORY = new URL("../derived/", import.meta.url);

/** The text that each file of derived/ should have, by name. */
export function derivedFiles(): Map<string, string> {
  const contents = {
    "requirements.json": requirementsFromProse(),
    "openapi.json": openApi(),
    "vectors.json": goldenVectors(),
    ...Object.fromEntries(
      Object.entries(SCHEMAS).map(([name, schema]) => [`${name}.schema.json`, jsonSchemaOf(schema)]),
    ),
  };
  return new Map(Object.entries(contents).map(([name, value]) => [name, `${JSON.stringify(value, null, 2)}\n`]));
}
