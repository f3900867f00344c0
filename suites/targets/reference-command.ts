import { packageFile } from "../../spec/installation.ts";

/** The reference is one more implementation to the suite, which starts it like any other. */
export const referenceCommand = (verb: "target" | "fetch"): string[] => [
  process.execPath,
  packageFile("dist/reference/cli/bin.js"),
  verb,
];
