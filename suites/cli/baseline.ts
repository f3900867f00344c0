import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { loadBaseline, parseBaseline } from "../../reports/baseline.ts";
import { EMPTY_BASELINE, updateBaseline } from "../../reports/baseline-update.ts";
import { counted, oneLine, plain } from "../../reports/text.ts";
import { messageOf, UsageError } from "../../reports/usage-error.ts";
import { requireSoundRun } from "../../reports/verify.ts";

/** `rangecheck baseline [DIR] --baseline FILE`. */
export async function baseline(directory: string, { baseline: path }: { baseline: string }): Promise<number> {
  const { report } = await requireSoundRun(directory);
  const exists = existsSync(path);
  const before = exists ? await loadBaseline(path) : await parseBaseline(EMPTY_BASELINE);
  const { text, added, removed, count } = updateBaseline(before, report);
  if (!exists || added.length + removed.length > 0) {
    await writeFile(path, text).catch((error: unknown) => {
      throw new UsageError(`Cannot write the baseline ${path}: ${messageOf(error)}`);
    });
  }
  const lines = [
    ...added.flatMap(({ id, reason, findings = [] }) => [
      `+ ${id}: ${reason}`,
      ...findings.map((kind) => `    ${kind}`),
    ]),
    ...removed.map(({ id, reason }) => `- ${id}: ${reason}`),
    `${path} waives ${counted(count, "requirement")}. Use it with --baseline ${path}`,
  ];
  console.log(plain(lines.map(oneLine).join("\n")));
  return 0;
}
