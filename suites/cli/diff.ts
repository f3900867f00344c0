import { compareRuns } from "../../reports/diff.ts";
import { outlineDiff } from "../../reports/diff-outline.ts";
import { renderDiff, renderDiffMarkdown } from "../../reports/diff-render.ts";
import { requireSoundReport } from "../../reports/verify.ts";

/** `rangecheck diff OLD NEW`. */
export async function diff(oldFolder: string, newFolder: string, options: { markdown?: boolean }): Promise<number> {
  const difference = compareRuns(await requireSoundReport(oldFolder), await requireSoundReport(newFolder));
  const outline = outlineDiff(difference);
  console.log(
    options.markdown ? renderDiffMarkdown(outline) : renderDiff(outline, process.stdout.hasColors?.() ?? false),
  );
  return difference.isWorse ? 1 : 0;
}
