import { readFile } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import { quote } from "shell-quote";
import { messageOf, UsageError } from "../../reports/usage-error.ts";
import { ReplayFile, replayFileName } from "../../spec/schemas/evidence.ts";
import { parseJson } from "../harness/http.ts";

export async function readReplay(path: string, out: string): Promise<ReplayFile> {
  if (resolve(path).startsWith(resolve(out, "replays") + sep)) {
    throw new UsageError(`--out ${out} holds the replay file, which this run would remove. Choose another folder.`);
  }
  const bytes = await readFile(path).catch((error) => {
    throw new UsageError(`Cannot read the replay file: ${messageOf(error)}`);
  });
  const { data, error } = ReplayFile.safeParse(parseJson(new TextDecoder().decode(bytes)));
  if (data) return data;
  const newer = error.issues.length === 1 && error.issues[0]?.path[0] === "schema_version";
  throw new UsageError(
    `${path} ${newer ? "is a replay file of another version of rangecheck" : "is not a replay file"}.`,
  );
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
): string => quote([...self(), verb, "--replay", file ?? join(out, replayFileName(requirement)), ...target]);
