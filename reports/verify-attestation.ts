import type { KeyObject } from "node:crypto";
import { show } from "../spec/judges/finding.ts";
import type { Report } from "../spec/schemas/report.ts";
import { annotationsOf, PAYLOAD_TYPE, Statement, statementOf } from "./attestation.ts";
import { Envelope, isSignedBy, payloadOf } from "./dsse.ts";
import { firstDifference } from "./first-difference.ts";
import { ATTESTATION, COVERAGE_LISTING, CoverageListing, FILES } from "./folder.ts";
import { parseJsonFile, parseRunFile, readHashedFile, readRunFile, requireVersion, Unsound } from "./read.ts";

const readEnvelope = async (directory: string): Promise<Envelope> =>
  parseJsonFile(ATTESTATION, await readRunFile(directory, ATTESTATION), Envelope);

function statementIn(envelope: Envelope): Statement {
  if (envelope.payloadType !== PAYLOAD_TYPE)
    throw new Unsound(`${ATTESTATION} holds ${show(envelope.payloadType)}, and no in-toto statement.`);
  return parseJsonFile(`The statement in ${ATTESTATION}`, payloadOf(envelope), Statement);
}

/** Whether the folder has an attestation of rangecheck's, whoever signed it and for whichever run. */
export const holdsAttestation = (directory: string): Promise<boolean> =>
  readEnvelope(directory)
    .then(statementIn)
    .then(
      () => true,
      () => false,
    );

/** The statement that this key has signed about this manifest. */
export async function signedStatement(directory: string, key: KeyObject, manifestSha256: string): Promise<Statement> {
  const envelope = await readEnvelope(directory);
  if (!isSignedBy(envelope, key))
    throw new Unsound(`${ATTESTATION} has no valid signature by this key: another key signed it, or it was altered.`);
  const statement = statementIn(envelope);
  requireVersion(`The statement in ${ATTESTATION}`, annotationsOf(statement), 1);
  if (statement.subject[0].digest.sha256 !== manifestSha256)
    throw new Unsound(`${ATTESTATION} is for another ${FILES.manifest}: the folder was altered or run again since.`);
  return statement;
}

/** in-toto has a reader ignore the fields that it does not know. */
export function checkStatement(stated: Statement, report: Report): void {
  const claims = (statement: Statement) => {
    const { configuration, ...results } = statement.predicate;
    return { ...results, spec: configuration[0].digest.sha256, ...annotationsOf(statement) };
  };
  const due = claims(statementOf(report, stated.subject[0].digest.sha256));
  const difference = firstDifference(claims(stated), due, Object.keys(due));
  if (!difference) return;
  const { key, a, b } = difference;
  throw new Unsound(`${ATTESTATION} gives ${a} as ${key}, but ${FILES.report} gives ${b}.`);
}

export async function checkCoverageFiles(directory: string, statement: Statement): Promise<void> {
  const { coverage_sha256 } = annotationsOf(statement);
  if (!coverage_sha256) return;
  const bytes = await readHashedFile(directory, COVERAGE_LISTING, coverage_sha256, ATTESTATION);
  const { sha256 = {} } = parseRunFile(COVERAGE_LISTING, bytes, CoverageListing, 2);
  for (const [name, hash] of Object.entries(sha256))
    await readHashedFile(directory, `coverage/${name}`, hash, COVERAGE_LISTING);
}
