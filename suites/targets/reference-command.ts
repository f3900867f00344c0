import { existsSync, realpathSync } from "node:fs";
import { packageFile } from "../../spec/installation.ts";

/** The reference is one more implementation to the suite, which starts it like any other. */
export const referenceCommand = (verb: "target" | "fetch" | "put" | "serve"): string[] => [
  process.execPath,
  packageFile("dist/reference/cli/bin.js"),
  verb,
];

export function isReference(command: string[] = []): boolean {
  const [, script = ""] = referenceCommand("target");
  const isScript = (word: string): boolean =>
    word === "rangecheck-ref" || (existsSync(word) && realpathSync(word) === realpathSync(script));
  return command.some(isScript);
}
