import { createHash } from "node:crypto";
import { z } from "zod";
import { Trace, type Traces } from "../spec/schemas/evidence.ts";
import { Observations, type Report } from "../spec/schemas/report.ts";
import { Hash } from "../spec/schemas/values.ts";

/** What every run's folder holds, beside replays/ and coverage/. */
export const FILES = {
  evidence: "evidence.json",
  junit: "junit.xml",
  page: "index.html",
  summary: "summary.md",
  report: "report.json",
  manifest: "manifest.json",
} as const;

/** A signed run has this too. It is about the manifest, which therefore cannot list it. */
export const ATTESTATION = "attestation.json";

export const COVERAGE_LISTING = "coverage/rangecheck-files.json";

const InFolder = z.string().refine((name) => !name.split(/[\\/]/).includes(".."));

export const CoverageListing = z.object({
  schema_version: z.literal([1, 2]),
  names: z.array(InFolder),
  /** Version 1 has none. It was written after its files, so a newer file is someone else's. */
  sha256: z.record(InFolder, z.string()).optional(),
});

/** Whether `writeReports`, of any version, may list a file of this name in the manifest. */
export const isRunFileName = (name: string): boolean =>
  Object.values<string>(FILES).includes(name) || /^replays\/[a-z]+\.[a-z0-9.-]+\.json$/.test(name);

/** What ties evidence to one run. */
export const Binding = Observations.pick({ suite: true, target: true, seed: true, started_at: true });

export const Evidence = z.object({
  schema_version: z.literal(1),
  ...Binding.shape,
  scenario: Trace.optional(),
  failures: z.record(z.string(), Trace),
});
export type Evidence = z.infer<typeof Evidence>;

export const Manifest = z.object({ schema_version: z.literal(1), sha256: z.record(z.string(), Hash) });
export type Manifest = z.infer<typeof Manifest>;

/** The SHA-256 of the two files from which the others follow. The page states both, so neither changes unnoticed. */
export type Digests = Record<"report" | "evidence", string>;

export const evidenceOf = (report: Report, { scenario, failures }: Traces): Evidence => ({
  schema_version: 1,
  ...Binding.parse(report),
  scenario,
  failures,
});

export const sha256 = (content: string | Uint8Array): string => createHash("sha256").update(content).digest("hex");
