import { resolve, sep } from "node:path";
import { parseArgs } from "node:util";
import { clearCoverage, clearResults } from "../../reports/clear.ts";
import { SUITE_OF_PROFILE } from "../../spec/requirements.ts";
import { outOf } from "./options.ts";

const WRITING_VERBS: unknown[] = [...Object.values(SUITE_OF_PROFILE), "merge"];

/**
 * Removes the reports that a command which reached no verdict would have replaced, so that CI cannot take them for
 * its own. The arguments are read leniently, since they may be what is wrong.
 */
export async function clearStaleReports(args: string[]): Promise<void> {
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({ args: own, strict: false, options: { out: text, replay: text } });
  const [verb, ...folders] = positionals;
  const { out = outOf({ replay: values.replay?.toString() }), replay = [] } = values;
  if (!WRITING_VERBS.includes(verb) || typeof out !== "string" || out === "") return;
  const inputs = [verb === "merge" ? folders : [], replay].flat().map((path) => resolve(String(path)) + sep);
  if (inputs.some((input) => input === resolve(out) + sep || input.startsWith(resolve(out, "replays") + sep))) return;
  await clearResults(out);
  await clearCoverage(out);
}
