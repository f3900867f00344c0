import type { KeyObject } from "node:crypto";
import { annotationsOf } from "../../reports/attestation.ts";
import { fingerprint } from "../../reports/dsse.ts";
import { readKey } from "../../reports/keys.ts";
import { grounds, targetName } from "../../reports/outline.ts";
import { Unsound } from "../../reports/read.ts";
import { counted, number, oneLine, plain } from "../../reports/text.ts";
import { type VerifiedRun, verifyRun } from "../../reports/verify.ts";
import { holdsAttestation } from "../../reports/verify-attestation.ts";

function scenarioLines({ scenario, evidence, report }: VerifiedRun): string[] {
  if (!report.profiles.includes("reads")) return [];
  if (!scenario) return ["Scenario  not part of this evidence"];
  const { deliveries, kept, artifact, sha256, byteFindings, ledgerFindings } = scenario;
  const pieces = deliveries.filter(({ kind }) => kind === "piece").length;
  const compared = (evidence.scenario?.ledgers ?? []).flatMap(({ stream }) => stream ?? []).length;
  const [bytes, parity] = [byteFindings, ledgerFindings].map(
    ([fault]) => fault && `the target's fault recurs: ${fault.message}`,
  );
  const rebuilt = `${counted(pieces, "piece")} in ${counted(kept, "range")} rebuild ${number(artifact?.byte_length ?? 0)} bytes with SHA-256 ${sha256}`;
  const agreed = compared > 0 ? `REST and WebSocket agree on ${counted(compared, "event")}` : "no stream to compare";
  return [`Scenario  ${bytes ?? rebuilt}`, `Ledger    ${parity ?? agreed}`];
}

function signatureLines({ statement, report }: VerifiedRun, key: KeyObject | undefined): string[] {
  if (!statement || !key) return [];
  const { shards = [] } = annotationsOf(statement);
  const origin = shards.every(({ signed_by }) => signed_by)
    ? "each with a valid signature"
    : "consistent but not signed";
  return [
    `Signature valid, by the key with SHA-256 ${fingerprint(key)}`,
    `Statement ${statement.predicate.result}: ${grounds(report)}`,
    ...(shards.length > 0 ? [`Merged    from ${counted(shards.length, "shard")}, ${origin}`] : []),
  ];
}

async function whoMadeIt(directory: string, key: KeyObject | undefined): Promise<string> {
  if (key) return "The holder of this key signed it.";
  return (await holdsAttestation(directory))
    ? "Its signature was not checked: give --key PUBLIC.pem to see who made it."
    : "It is not signed, so a signature was not checked, and this does not show who made it.";
}

/** `rangecheck verify DIR`. The exit code tells whether the folder is sound, whatever its verdict. */
export async function verify(directory: string, options: { key?: string } = {}): Promise<number> {
  const key = options.key === undefined ? undefined : await readKey(options.key, "public");
  try {
    const run = await verifyRun(directory, key);
    const { report } = run;
    const lines = [
      `Run       ${targetName(report)}, seed ${report.seed}, rangecheck ${report.suite.version}`,
      `Files     ${run.files} match the manifest and each other`,
      ...(run.renderingCompared
        ? []
        : ["Rendering not compared: another version of rangecheck wrote index.html, junit.xml and summary.md"]),
      ...scenarioLines(run),
      `Verdict   ${report.verdict} (${report.profiles.join(", ")}) follows from what the run recorded`,
      ...signatureLines(run, key),
      "",
      `verified: the folder is complete and consistent. ${await whoMadeIt(directory, key)}`,
    ];
    console.log(plain(lines.map(oneLine).join("\n")));
    return 0;
  } catch (error) {
    if (!(error instanceof Unsound)) throw error;
    console.error(plain(oneLine(`not verified: ${directory}: ${error.message}`)));
    return 1;
  }
}
