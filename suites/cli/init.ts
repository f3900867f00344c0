import { writeFile } from "node:fs/promises";
import { relative } from "node:path";
import { messageOf, UsageError } from "../../reports/usage-error.ts";
import { referenceCommand } from "../targets/reference-command.ts";
import { attachmentOf } from "./attachment.ts";
import type { Config } from "./config.ts";
import { findConfigFile } from "./config-file.ts";
import type { TargetOptions } from "./options.ts";

const HINTS: Partial<Record<keyof Config, string>> = {
  command: 'Starts the server. It keeps its state in $RANGECHECK_STATE_DIR, and prints {"url", "control_url"}.',
  transport: '"http" or "mcp". For any other wire format, give a `driver` in its place.',
};

const literal = (value: string | string[]): string =>
  Array.isArray(value) ? `[${value.map(literal).join(", ")}]` : JSON.stringify(value);

function source(settings: Record<string, string | string[] | undefined>): string {
  const lines = Object.entries(settings).flatMap(([name, value]) => {
    const hint = HINTS[name as keyof Config];
    return value === undefined ? [] : [...(hint ? [`  // ${hint}`] : []), `  ${name}: ${literal(value)},`];
  });
  return ['import { defineConfig } from "rangecheck";', "", "export default defineConfig({", ...lines, "});", ""].join(
    "\n",
  );
}

/** `rangecheck init [options] [-- COMMAND]`. */
export async function init(given: string[], options: TargetOptions): Promise<number> {
  const { url, controlUrl, restartCommand, transport = "http", profile } = options;
  const [, script = "", ...verb] = referenceCommand("target");
  const named = given.length > 0 || url !== undefined;
  const command = given.length > 0 ? given : named ? undefined : ["node", relative(".", script), ...verb];
  const settings = { command, url, controlUrl, restartCommand, transport, profile };
  // Refuses what `run` would refuse.
  attachmentOf(settings);

  const file = options.config ?? findConfigFile() ?? "rangecheck.config.ts";
  await writeFile(file, source(settings), { flag: "wx" }).catch((error) => {
    throw new UsageError(
      error.code === "EEXIST" ? `${file} exists already, and is left as it is.` : `Cannot write: ${messageOf(error)}`,
    );
  });
  console.log(`Wrote ${file}.${named ? "" : " It starts the reference server: put your own command in its place."}`);
  console.log(`Next: npx rangecheck run${options.config ? ` --config ${file}` : ""}`);
  return 0;
}
