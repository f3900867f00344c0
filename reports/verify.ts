import type { KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import { type Fields, type Finding, sameJson, show } from "../spec/judges/finding.ts";
import { type Judgement, judgeScenario } from "../spec/judges/scenario.ts";
import { conclude, requirementsOf } from "../spec/judges/verdict.ts";
import { SCENARIO } from "../spec/schemas/evidence.ts";
import { Report } from "../spec/schemas/report.ts";
import type { Statement } from "./attestation.ts";
import { firstDifference } from "./first-difference.ts";
import { Binding, Evidence, FILES, isRunFileName, Manifest, sha256 } from "./folder.ts";
import { parseRunFile, readHashedFile, readRunFile, Unsound } from "./read.ts";
import { suiteIdentity } from "./suite-identity.ts";
import { plain } from "./text.ts";
import { UsageError } from "./usage-error.ts";
import { checkCoverageFiles, checkStatement, signedStatement } from "./verify-attestation.ts";
import { derivedFiles, replayFiles } from "./write.ts";

export interface VerifiedRun {
  report: Report;
  evidence: Evidence;
  /** How many files matched the manifest. */
  files: number;
  scenario?: Judgement;
  /** False for the folder of another version, whose page, JUnit file and summary this one would render otherwise. */
  renderingCompared: boolean;
  manifestSha256: string;
  /** What the key has signed, if one was given. */
  statement?: Statement;
}

interface ListedFile {
  bytes: Buffer;
  sha256: string;
}

async function readListedFiles(directory: string, manifest: Buffer): Promise<Map<string, ListedFile>> {
  const files = new Map<string, ListedFile>();
  for (const [name, hash] of Object.entries(parseRunFile(FILES.manifest, manifest, Manifest).sha256)) {
    if (!isRunFileName(name)) {
      throw new Unsound(`${FILES.manifest} lists ${show(name)}, which rangecheck never writes.`);
    }
    files.set(name, { bytes: await readHashedFile(directory, name, hash, "the manifest"), sha256: hash });
  }
  return files;
}

function checkBinding(report: Report, evidence: Evidence): void {
  const difference = firstDifference(report, evidence, Object.keys(Binding.shape));
  if (difference) {
    const { key, a, b } = difference;
    throw new Unsound(`The evidence is not of this report's run: ${key} is ${b} there, and ${a} in ${FILES.report}.`);
  }
}

/** Another version words its reasons differently, so of its report only what gates is compared. */
function checkConclusion(report: Report, ofThisBuild: boolean): void {
  const due = ofThisBuild ? conclude(report) : conclude(report, requirementsOf(report));
  const listed = new Set(report.requirements.map(({ id }) => id));
  const omitted = report.failures.find(({ requirement }) => !listed.has(requirement));
  if (omitted) throw new Unsound(`${FILES.report} leaves out the requirement ${omitted.requirement}.`);
  const compare = (subject: string, stated: Fields, computed: Fields, keys: string[]): void => {
    const difference = firstDifference(stated, computed, keys);
    if (!difference) return;
    const { key, a, b } = difference;
    throw new Unsound(`${FILES.report} gives ${a} as the ${key} of ${subject}, but what the run recorded gives ${b}.`);
  };
  for (const requirement of due.requirements) {
    const stated = report.requirements.find(({ id }) => id === requirement.id);
    if (!stated) throw new Unsound(`${FILES.report} leaves out the requirement ${requirement.id}.`);
    compare(
      requirement.id,
      stated,
      requirement,
      ofThisBuild ? [...Object.keys(requirement), "reason", "hidden"] : ["status", "left_out", "cases"],
    );
  }
  compare("the run", report, due, [
    "verdict",
    "cases",
    ...(ofThisBuild ? ["problems", "causes", "on_trust", "requirements"] : []),
  ]);
}

/** A fault in the evidence is in order if the report owns up to it, under whichever of the related requirements. */
function checkOwnedUp(report: Report, findings: Finding[], related: RegExp): void {
  if (report.failures.some(({ requirement }) => related.test(requirement))) return;
  const denied = findings.find(({ requirement }) =>
    report.requirements.some(({ id, status }) => id === requirement && status === "pass"),
  );
  if (!denied) return;
  const { requirement, message, expected, actual } = denied;
  throw new Unsound(
    `The report passes ${requirement}, but in the fixed scenario's evidence ${message}: expected ${expected}, found ${actual}.`,
  );
}

function checkScenario(report: Report, { scenario }: Evidence): Judgement | undefined {
  if (!scenario) {
    const ran = report.checks.some(({ id, state }) => id === SCENARIO.check && state === "verified");
    // A failure may have cut it short, and be reported from another check.
    if (ran && report.failures.length === 0) throw new Unsound("The fixed scenario ran, but its evidence is missing.");
    return undefined;
  }
  const judgement = judgeScenario(scenario);
  checkOwnedUp(report, judgement.byteFindings, /^(read|wire|integrity)\./);
  checkOwnedUp(report, judgement.ledgerFindings, /^(stream|ledger|page)\./);
  return judgement;
}

const altered = (name: string): Unsound =>
  new Unsound(`${name} does not follow from ${FILES.report} and ${FILES.evidence}: one of them was altered.`);

/** Checks what is cheap, and all that the report rests on: the signature, every file's hash, and the conclusion. */
async function openRun(directory: string, key?: KeyObject) {
  if (!existsSync(join(directory, sep))) throw new Unsound("There is no such folder.");
  const manifest = await readRunFile(directory, FILES.manifest);
  const manifestSha256 = sha256(manifest);
  const statement = key && (await signedStatement(directory, key, manifestSha256));
  const files = await readListedFiles(directory, manifest);
  const listed = (name: string): ListedFile => {
    const file = files.get(name);
    if (!file) throw new Unsound(`${name} is missing from ${FILES.manifest}.`);
    return file;
  };
  const report = parseRunFile(FILES.report, listed(FILES.report).bytes, Report, 2);
  const ofThisBuild = sameJson(report.suite, suiteIdentity());
  checkConclusion(report, ofThisBuild);
  const digests = { report: listed(FILES.report).sha256, evidence: listed(FILES.evidence).sha256 };
  return { report, ofThisBuild, listed, digests, files: files.size, manifestSha256, statement };
}

/** Every version's page states both digests. */
function checkPageDigests({ listed, digests }: Awaited<ReturnType<typeof openRun>>): void {
  if (!Object.values(digests).every((digest) => listed(FILES.page).bytes.includes(digest))) throw altered(FILES.page);
}

/**
 * Rechecks a run's folder with nothing but its files, and with `key` that it is signed. Throws `Unsound` with the first
 * cause that it finds.
 */
export async function verifyRun(directory: string, key?: KeyObject): Promise<VerifiedRun> {
  const run = await openRun(directory, key);
  const { report, ofThisBuild, listed, digests, files, manifestSha256, statement } = run;
  const evidence = parseRunFile(FILES.evidence, listed(FILES.evidence).bytes, Evidence);
  checkBinding(report, evidence);
  const scenario = checkScenario(report, evidence);

  for (const name of [FILES.junit, FILES.summary]) listed(name);
  checkPageDigests(run);
  for (const [name, text] of ofThisBuild ? derivedFiles(report, evidence, digests) : replayFiles(report)) {
    if (!listed(name).bytes.equals(Buffer.from(text))) throw altered(name);
  }
  if (statement) {
    checkStatement(statement, report);
    await checkCoverageFiles(directory, statement);
  }
  return { report, evidence, files, scenario, renderingCompared: ofThisBuild, manifestSha256, statement };
}

/** To a command that builds on a run, an unsound folder is wrong input. */
const asInput = <T>(directory: string, reading: Promise<T>): Promise<T> =>
  reading.catch((error: unknown) => {
    throw error instanceof Unsound ? new UsageError(plain(`Cannot use ${directory}: ${error.message}`)) : error;
  });

export const requireSoundRun = (directory: string, key?: KeyObject): Promise<VerifiedRun> =>
  asInput(directory, verifyRun(directory, key));

/** For a command that reads the report alone. Judging the evidence and rendering the page would take most of its time. */
export const requireSoundReport = (directory: string): Promise<Report> =>
  asInput(
    directory,
    openRun(directory).then((run) => {
      checkPageDigests(run);
      return run.report;
    }),
  );
