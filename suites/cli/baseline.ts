import { existsSync } from "node:fs";
import { chmod, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { loadBaseline, parseBaseline } from "../../reports/baseline.ts";
import { EMPTY_BASELINE, updateBaseline } from "../../reports/baseline-update.ts";
import { counted, oneLine, plain } from "../../reports/text.ts";
import { messageOf, UsageError } from "../../reports/usage-error.ts";
import { requireSoundReport } from "../../reports/verify.ts";
import { hasBailed } from "../../spec/judges/verdict.ts";

/** A full disk must not cost a person's reasons, so the file is replaced whole or not at all. */
async function replaceFile(path: string, text: string): Promise<void> {
  if (!existsSync(path)) return writeFile(path, text);
  const file = await realpath(path);
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await writeFile(draft, text);
    await chmod(draft, (await stat(file)).mode);
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

/** `rangecheck baseline [DIR] --baseline FILE`. */
export async function baseline(directory: string, { baseline: path }: { baseline: string }): Promise<number> {
  const report = await requireSoundReport(directory);
  const exists = existsSync(path);
  const before = exists ? await loadBaseline(path) : await parseBaseline(EMPTY_BASELINE);
  const { text, added, removed, removedComments, count } = updateBaseline(before, report);
  if (!exists || added.length + removed.length > 0) {
    await replaceFile(path, text).catch((error: unknown) => {
      throw new UsageError(`Cannot write the baseline ${path}: ${messageOf(error)}`);
    });
  }
  const lines = [
    ...added.flatMap(({ id, reason, findings = [] }) => [
      `+ ${id}: ${reason}`,
      ...findings.map((kind) => `    ${kind}`),
    ]),
    ...removed.map(({ id, reason }) => `- ${id}: ${reason}`),
    ...removedComments.flatMap((comment) => comment.split("\n").map((line) => `- #${line}`)),
    ...(hasBailed(report) ? ["This run stopped at its first failure, so one without --bail may find more."] : []),
    `${path} waives ${counted(count, "requirement")}. Use it with --baseline ${path}`,
  ];
  console.log(plain(lines.map(oneLine).join("\n")));
  return 0;
}
