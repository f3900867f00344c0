import { z } from "zod";
import { PROFILES } from "../requirements.ts";
import { Metric } from "./ledger.ts";
import { Count, Hash } from "./values.ts";

export const Verdict = z.enum(["qualified", "accepted", "failed", "incomplete"]);
export type Verdict = z.infer<typeof Verdict>;

export const Status = z.enum(["pass", "fail", "untested", "waived", "not_applicable"]);
export type Status = z.infer<typeof Status>;

/** One request and its answer as a person reads them: tokens are left out, and long values cut short. */
export const ShownExchange = z.object({ request: z.string(), response: z.string() });
export type ShownExchange = z.infer<typeof ShownExchange>;

const Events = z.array(z.record(z.string(), z.unknown()));

/** The few events around the place where two readings of a ledger part ways. */
export const EventWindow = z.object({
  first: Count.describe("The place of the first of them in its reading, from 1."),
  expected: Events,
  actual: Events,
});
export type EventWindow = z.infer<typeof EventWindow>;

export const Counterexample = z.object({
  requirement: z.string(),
  check: z.string(),
  message: z.string(),
  expected: z.string(),
  actual: z.string(),
  kind: z.string().optional().describe("The kind of violation, as in `findings`."),
  reproduce: z.string().optional().describe("A command or a call that shows it without rangecheck."),
  steps: z.array(z.string()).describe("What the smallest failing case did, in order."),
  wrong_step: Count.optional().describe("The number of the step whose answer is wrong, from 1."),
  timeline: z
    .array(z.object({ caller: z.string().optional(), sent_ms: z.number(), answered_ms: z.number() }))
    .optional()
    .describe("When each step was sent and answered, from the start of the first."),
  events: EventWindow.optional().describe("Where a reading of the ledger is wrong, the events around the fault."),
  exchanges: z.array(ShownExchange),
  log: z.string().optional().describe("The end of the target's log, where it exited or hung."),
  given: z.unknown().optional().describe("The generated value that the check ran on."),
  shrinks: Count,
  replay: z.string().describe("A command that runs this case alone."),
  replay_from: z.string().optional().describe("The folder to run that command in."),
});
export type Counterexample = z.infer<typeof Counterexample>;

export const CheckResult = z.object({
  id: z.string(),
  covers: z.array(z.string()),
  supplementary: z.boolean().describe("It can fail what it covers, but never leaves that untested."),
  tries: z.string().optional().describe("The state of the environment that it brings about, if it is verified."),
  state: z
    .enum(["verified", "unverified", "not_applicable", "left_out"])
    .describe("`verified`: its cases reached the situation that it tests, whatever they found there."),
  reason: z.string().optional().describe("Why it is not verified, and what would change that."),
  cases: Count,
  duration_ms: Count,
  situations: z.array(z.string()).optional().describe("What it covers, where the model saw its situation arise."),
  trusted: z
    .record(z.string(), z.string())
    .optional()
    .describe("Requirements for which it took the target's word, with why."),
  confirmed: z
    .array(z.string())
    .optional()
    .describe("Requirements for which it saw from outside what others take on trust."),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** One kind of violation of one requirement, whatever the seed, the check and the steps. */
export const ReportedFinding = z.object({
  requirement: z.string(),
  kind: z.string(),
  message: z.string(),
  secondary: z.boolean().optional().describe("Only the model or the explorer met it."),
  diagnoses: z
    .array(z.string())
    .optional()
    .describe("The requirement and kind that the model gives its wrong answers."),
  broader: z.array(z.string()).optional().describe("Plainer requirements that the same answers break."),
  narrower: z.array(z.string()).optional().describe("Requirements in whose circumstances alone it showed."),
});
export type ReportedFinding = z.infer<typeof ReportedFinding>;

export const Cause = z.object({ summary: z.string(), requirement: z.string(), related: z.array(z.string()) });
export type Cause = z.infer<typeof Cause>;

export const Waiver = z.object({
  id: z.string(),
  reason: z.string(),
  intermittent: z.boolean(),
  findings: z
    .array(z.string())
    .optional()
    .describe('The kinds that it covers, or "untested". Without it, it covers any.'),
});
export type Waiver = z.infer<typeof Waiver>;

export const RequirementResult = z.object({
  id: z.string(),
  level: z.enum(["must", "should"]),
  status: Status,
  text: z.string(),
  checks: z.array(z.string()),
  cases: Count,
  left_out: z.boolean().describe("Untested because of --only, --shard or --replay."),
  reason: z.string().optional(),
  hidden: z.array(z.string()).optional().describe("What its waiver hides in this run."),
});
export type RequirementResult = z.infer<typeof RequirementResult>;

const Share = z.object({ covered: Count, total: Count });
export const CodeCoverage = z.object({
  lines: Share,
  branches: Share,
  files: z.array(z.object({ path: z.string(), lines: Share, branches: Share })),
  thresholds: z.object({ lines: z.number(), branches: z.number() }).describe("Percentages that gate; 0 does not."),
});
export type CodeCoverage = z.infer<typeof CodeCoverage>;

/** What a run saw. Statuses and the verdict are computed from this alone. */
export const Observations = z.object({
  suite: z.object({
    version: z.string(),
    spec_sha256: Hash,
    build: Hash.optional().describe("The hash of the code that concludes and renders a report."),
  }),
  target: z.object({
    name: z.string(),
    version: z.string(),
    commit: z.string().optional(),
    transport: z.string(),
    is_reference: z.boolean().optional().describe("It is the reference that comes with rangecheck."),
    capabilities: z.array(z.string()),
    inferred: z.array(z.string()).optional().describe("What first contact concluded of a reader."),
  }),
  profiles: z.array(z.enum(PROFILES)),
  seed: z.int(),
  effort: z.number(),
  selection: z.object({
    only: z.array(z.string()).optional().describe("The ids of the requirements that --only or --replay selected."),
    shard: z.object({ index: Count, count: Count }).optional().describe("`index` counts from 1."),
  }),
  started_at: z.string(),
  duration_ms: Count,
  checks: z.array(CheckResult),
  failures: z.array(Counterexample).describe("One for each failed requirement."),
  findings: z.array(ReportedFinding).default([]).describe("Version 1 names none."),
  pairs: z.array(z.string()).optional().describe("The pairs of situations in which the model judged a call."),
  retries: z
    .object({ unavailable: Count, dropped: Count })
    .optional()
    .describe("Calls that were sent again, by the cause."),
  uncredited: z.record(z.string(), z.string()).describe("Requirements that a driver meets by itself, with why."),
  waivers: z.array(Waiver),
  inputs: z.record(z.string(), z.record(z.string(), Count)).describe("Cases by dimension and class reached."),
  resources: z.record(z.string(), Metric).describe("What reads of a large artifact cost, seen from outside."),
  code_coverage: CodeCoverage.optional(),
});
export type Observations = z.infer<typeof Observations>;

export const Report = z.object({
  schema_version: z.literal([1, 2]).describe("Version 2 adds fields to version 1, and changes none."),
  verdict: Verdict,
  problems: z.array(z.string()).describe("What failed the run besides a must, such as a stale waiver."),
  cases: Count,
  causes: z.array(Cause).default([]).describe("The most basic first. Each failed requirement is in exactly one."),
  on_trust: z
    .array(z.object({ requirement: z.string(), reason: z.string() }))
    .default([])
    .describe("Passes that rest on what could not be seen from outside."),
  requirements: z.array(RequirementResult),
  ...Observations.shape,
});
export type Report = z.infer<typeof Report>;
