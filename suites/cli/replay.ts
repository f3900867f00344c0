import { readFile } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import { quote } from "shell-quote";
import { digestOfCase } from "../../reports/case-digest.ts";
import { withoutPasswords } from "../../reports/text.ts";
import { issuesOf, messageOf, UsageError } from "../../reports/usage-error.ts";
import { ReplayFile, replayFileName } from "../../spec/schemas/evidence.ts";

export async function readReplay(path: string, out: string): Promise<ReplayFile> {
  if (resolve(path).startsWith(resolve(out, "replays") + sep)) {
    throw new UsageError(`--out ${out} holds the replay file, which this run would remove. Choose another folder.`);
  }
  const bytes = await readFile(path).catch((error) => {
    throw new UsageError(`Cannot read the replay file: ${messageOf(error)}`);
  });
  try {
    return parseReplay(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new UsageError(`${path} is not a replay file of this rangecheck: ${messageOf(error)}`);
  }
}

function parseReplay(text: string): ReplayFile {
  const { data, error } = ReplayFile.safeParse(JSON.parse(text));
  if (error) throw new Error(issuesOf(error));
  if (data.given_sha256 !== digestOfCase(data.given))
    throw new Error("its case, `given`, was edited after it was saved");
  return data;
}

/** How this program was started, in the words that start it again from the same folder. */
function self(): string[] {
  const script = process.argv[1] ?? "";
  return script.endsWith(join("node_modules", ".bin", "rangecheck"))
    ? ["npx", "rangecheck"]
    : ["node", relative(".", script)];
}

/** `target` is the options and the command that attach the same target again. */
export const replayCommand = (
  verb: string,
  out: string,
  requirement: string,
  target: string[],
  file?: string,
): string =>
  quote([...self(), verb, "--replay", file ?? join(out, replayFileName(requirement)), ...target.map(withoutPasswords)]);
