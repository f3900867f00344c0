import type { KeyObject } from "node:crypto";
import { z } from "zod";
import type { Report, RequirementResult, Verdict } from "../spec/schemas/report.ts";
import { Hash } from "../spec/schemas/values.ts";
import { type Envelope, seal } from "./dsse.ts";
import { FILES } from "./folder.ts";

export const PAYLOAD_TYPE = "application/vnd.in-toto+json";
const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE = "https://in-toto.io/attestation/test-result/v0.1";

const RESULTS: Record<Verdict, string> = {
  qualified: "PASSED",
  accepted: "WARNED",
  failed: "FAILED",
  incomplete: "FAILED",
};

/** What a signer states beyond the report. */
const Sources = z.object({
  /** Of the list of the coverage files, which the manifest leaves out. */
  coverage_sha256: Hash.optional(),
  /** For a merge, each shard's manifest, and the key that its signature was checked with, if it was. */
  shards: z.array(z.object({ manifest_sha256: Hash, signed_by: Hash.nullable() })).optional(),
});
export type Sources = z.infer<typeof Sources>;

export interface Signer extends Pick<Sources, "shards"> {
  key: KeyObject;
}

const described = <Name extends string>(name: Name) =>
  z.looseObject({ name: z.literal(name), digest: z.object({ sha256: Hash }) });

/** An in-toto test result as rangecheck writes it. `verify` compares the fields that are left open with the report. */
export const Statement = z.object({
  _type: z.literal(STATEMENT_TYPE),
  subject: z.tuple([described(FILES.manifest)]),
  predicateType: z.literal(PREDICATE_TYPE),
  predicate: z.looseObject({
    result: z.string(),
    configuration: z.tuple([
      described("rangecheck").extend({ annotations: z.looseObject({ schema_version: z.int(), ...Sources.shape }) }),
    ]),
  }),
});
export type Statement = z.infer<typeof Statement>;

export const annotationsOf = ({ predicate }: Statement) => predicate.configuration[0].annotations;

/** It copies stored fields alone, so that every later version derives the same statement from this report. */
export function statementOf(report: Report, manifestSha256: string, sources: Sources = {}): Statement {
  const { verdict, suite, profiles, effort, seed, started_at, selection, on_trust, problems } = report;
  const { name, version, commit, transport, is_reference = false } = report.target;
  const ids = (test: (it: RequirementResult) => boolean): string[] =>
    report.requirements.filter(test).map(({ id }) => id);
  const annotations = {
    schema_version: 1,
    verdict,
    rangecheck_version: suite.version,
    target: { name, version, commit, transport, is_reference },
    profiles,
    effort,
    seed,
    started_at,
    on_trust,
    waived: report.requirements
      .filter(({ status }) => status === "waived")
      .map(({ id, reason }) => ({ requirement: id, reason })),
    untested: ids(({ status }) => status === "untested"),
    only: selection.only,
    shard: selection.shard,
    problems,
    ...sources,
  };
  return {
    _type: STATEMENT_TYPE,
    subject: [{ name: FILES.manifest, digest: { sha256: manifestSha256 } }],
    predicateType: PREDICATE_TYPE,
    predicate: {
      result: RESULTS[verdict],
      configuration: [{ name: "rangecheck", digest: { sha256: suite.spec_sha256 }, annotations }],
      passedTests: ids(({ status }) => status === "pass"),
      warnedTests: ids(({ status, level }) => status === "waived" || (status === "fail" && level === "should")),
      failedTests: ids(({ status, level }) => status === "fail" && level === "must"),
    },
  };
}

export const attest = (statement: Statement, key: KeyObject): Envelope =>
  seal(PAYLOAD_TYPE, Buffer.from(JSON.stringify(statement)), key);
