import { mkdir, open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type ReplayFile, replayFileName, type Traces } from "../spec/schemas/evidence.ts";
import { Report } from "../spec/schemas/report.ts";
import { attest, type Signer, statementOf } from "./attestation.ts";
import { digestOfCase } from "./case-digest.ts";
import { clearCoverage, clearResults, requireFreeNames } from "./clear.ts";
import {
  ATTESTATION,
  COVERAGE_LISTING,
  type Digests,
  Evidence,
  evidenceOf,
  FILES,
  type Manifest,
  sha256,
} from "./folder.ts";
import { renderPage } from "./html/page.ts";
import { renderJUnit } from "./junit.ts";
import { renderMarkdown } from "./markdown.ts";
import { exampleOf } from "./outline.ts";
import { readRunFile } from "./read.ts";
import { messageOf, UsageError } from "./usage-error.ts";

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** The replay file of each failure, by name. */
export function replayFiles(report: Report): Map<string, string> {
  const files = new Map<string, string>();
  for (const { id } of report.requirements) {
    const example = exampleOf(report, id);
    if (!example) continue;
    const { check, given = null } = example;
    const replay: ReplayFile = {
      schema_version: 1,
      check,
      requirement: id,
      seed: report.seed,
      given,
      given_sha256: digestOfCase(given),
    };
    files.set(replayFileName(id), json(replay));
  }
  return files;
}

/** The files that follow from a report and its evidence, by name. `verify` makes them again, and compares. */
export const derivedFiles = (report: Report, evidence: Evidence, digests: Digests): Map<string, string> =>
  new Map([
    [FILES.junit, renderJUnit(report)],
    [FILES.summary, renderMarkdown(report)],
    [FILES.page, renderPage(report, evidence, digests)],
    ...replayFiles(report),
  ]);

async function attestation(
  directory: string,
  report: Report,
  manifest: string,
  { key, shards }: Signer,
): Promise<string> {
  const coverage_sha256 = report.code_coverage && sha256(await readRunFile(directory, COVERAGE_LISTING));
  return json(attest(statementOf(report, sha256(manifest), { coverage_sha256, shards }), key));
}

/** Replaces an earlier run's files in the folder with this run's, and touches nothing else. */
export async function writeReports(directory: string, report: Report, traces: Traces, signer?: Signer): Promise<void> {
  const [reportText, evidenceText] = [json(report), json(evidenceOf(report, traces))];
  const digests = { report: sha256(reportText), evidence: sha256(evidenceText) };
  // Rendered from the stored form, which is all that `verify` will have.
  const stored = Report.parse(JSON.parse(reportText));
  const files = derivedFiles(stored, Evidence.parse(JSON.parse(evidenceText)), digests);
  files.set(FILES.evidence, evidenceText).set(FILES.report, reportText);
  const hashes = Object.fromEntries([...files].map(([name, text]) => [name, sha256(text)]));
  const manifest = json({ schema_version: 1, sha256: hashes } satisfies Manifest);
  if (signer) files.set(ATTESTATION, await attestation(directory, stored, manifest, signer));

  await clearResults(directory);
  if (!report.code_coverage) await clearCoverage(directory);
  await requireFreeNames(directory, [FILES.manifest, ...files.keys()]);
  const written: string[] = [];
  try {
    // The manifest comes first, so that the next run knows the files of one that was killed as it wrote them.
    for (const [name, text] of [[FILES.manifest, manifest] as const, ...files]) {
      const path = join(directory, name);
      await mkdir(dirname(path), { recursive: true });
      const file = await open(path, "wx");
      written.push(path);
      await file.writeFile(text).finally(() => file.close());
    }
  } catch (error) {
    await Promise.all(written.map((path) => rm(path, { force: true })));
    throw new UsageError(`Cannot write reports to ${directory}: ${messageOf(error)}`);
  }
}
