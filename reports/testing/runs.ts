import { createHash, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Fields } from "../../spec/judges/finding.ts";
import type { Piece } from "../../spec/judges/scenario.ts";
import { conclude } from "../../spec/judges/verdict.ts";
import { MAX_RANGE_BYTES } from "../../spec/limits.ts";
import { REQUIREMENTS } from "../../spec/requirements.ts";
import { SCENARIO, type Trace, type Traces } from "../../spec/schemas/evidence.ts";
import type { CheckResult, Counterexample, Observations, Report } from "../../spec/schemas/report.ts";
import { sha256 } from "../folder.ts";
import { stoppedAt } from "../outline.ts";
import { suiteIdentity } from "../suite-identity.ts";
import { writeReports } from "../write.ts";

/** Markup, Markdown, terminal escapes, bidi controls and CI commands, as a target might send them. */
export const HOSTILE =
  '</script></pre><img src=x onerror="document.title=1"><!-- ]]> &amp; `` ``` [link](x)\n```\n# title\n::error::forged\r  ::add-mask::x ##[error]y %0A \x1b[2J\x07\x00\x9b\u202e\u2028\ud800\uffff';

export const check = (id: string, changes: Partial<CheckResult> = {}): CheckResult => ({
  id,
  covers: [id],
  supplementary: false,
  state: "verified",
  cases: 2,
  duration_ms: 5,
  ...changes,
});

/** One check for each requirement, named after it. All are verified but for the changes. */
export const checks = (changes: Record<string, Partial<CheckResult>> = {}): CheckResult[] => [
  ...REQUIREMENTS.map(({ id }) => check(id, changes[id])),
  check(SCENARIO.check, { covers: ["read.bytes"], ...changes[SCENARIO.check] }),
];

export const failure = (requirement: string, changes: Partial<Counterexample> = {}): Counterexample => ({
  requirement,
  check: requirement,
  message: "a read succeeded",
  expected: "integrity_failed",
  actual: "a success",
  steps: ["retain 9 bytes", "read 1 byte at 0"],
  exchanges: [{ request: "POST /v1/tools/read_range", response: "200 {}" }],
  given: { size: 9 },
  shrinks: 3,
  replay: `rangecheck run --replay replays/${requirement}.json`,
  ...changes,
});

export const waiver = (id: string, intermittent = false) => ({ id, reason: "planned", intermittent });

export const reportOf = (changes: Partial<Observations> = {}): Report =>
  conclude({
    suite: suiteIdentity(),
    target: { name: "store", version: "1.2", commit: "abc123", transport: "http", capabilities: ["hold"] },
    profiles: ["reads", "ledger", "crash"],
    seed: 7,
    effort: 1,
    selection: {},
    started_at: "2027-01-02T10:00:00.000Z",
    duration_ms: 1234,
    checks: checks(),
    failures: [],
    findings: [],
    uncredited: {},
    waivers: [],
    inputs: { size: { tiny: 3, large: 1 } },
    resources: {},
    ...changes,
  });

/** One fault that fails two requirements, and blocks a third. */
export const oneCause = (): Report =>
  reportOf({
    checks: checks({ "integrity.length": { state: "unverified", reason: stoppedAt("integrity.every-read") } }),
    failures: ["integrity.fresh-pass", "integrity.every-read"].map((id) =>
      failure(id, { kind: "read_range → ok", actual: "ok" }),
    ),
  });

/** A failing run with hostile text wherever a target's or a user's can be. */
export function hostileRun(): { report: Report; traces: Traces } {
  const text = HOSTILE;
  const exchanges = [{ request: text, response: text }];
  const said = {
    message: text,
    expected: text,
    actual: text,
    steps: [text],
    exchanges,
    log: text,
    replay: text,
    replay_from: text,
    reproduce: text,
  };
  const event = { cursor: 1, tool: text, stage: text, run_id: text };
  const events = { first: 1, expected: [event], actual: [{ ...event, [text]: text }] };
  const timeline = [0, 1].map((sent_ms) => ({ caller: text, sent_ms, answered_ms: 2 }));
  const race = { ...said, steps: [text, text], wrong_step: 2, timeline, events };
  const report = reportOf({
    target: { name: text, version: text, commit: text, transport: "http", capabilities: [text] },
    checks: checks({ "recheck.close": { state: "unverified", reason: text } }),
    failures: [failure("stream.replay", said), failure("pass.memory", race), failure("read.result", said)],
    waivers: [{ ...waiver("read.result"), reason: text }, waiver(text)],
    inputs: { [text]: { [text]: 1 } },
  });
  const scenario = scenarioTrace();
  Object.assign(pieceAt(scenario, 0).result, { artifact_id: text });
  scenario.ledgers[0]?.rest.push({
    run_id: text,
    tool: text,
    stage: "failed",
    error: { code: text },
    offset: text,
    lease_id: text,
    [text]: text,
  });
  return { report, traces: { scenario, failures: { "stream.replay": scenario } } };
}

function peekEvents(): Fields[] {
  const [parent, ...children] = [randomUUID(), randomUUID(), randomUUID(), randomUUID()];
  const event = (tool: string, run_id: unknown, stage: string) => ({
    tool,
    run_id,
    stage,
    parent_run_id: tool === "peek" ? null : parent,
  });
  const nested = ["open_read", "read_range", "close_read"].flatMap((tool, index) =>
    ["started", "completed"].map((stage) => event(tool, children[index], stage)),
  );
  return [event("peek", parent, "started"), ...nested, event("peek", parent, "completed")].map((it, index) => ({
    cursor: index + 1,
    ...it,
  }));
}

/** What the fixed scenario sees of a lawful target. */
export function scenarioTrace(): Trace {
  const bytes = createHash("shake256", { outputLength: SCENARIO.byteLength }).update("scenario").digest();
  const artifact = { artifact_id: randomUUID(), artifact_sha256: sha256(bytes), byte_length: bytes.length };
  const piece = (index: number): Piece => {
    const [offset, length] = [index * MAX_RANGE_BYTES, MAX_RANGE_BYTES];
    const slice = bytes.subarray(offset, offset + length);
    const result = {
      ...artifact,
      offset,
      requested_length: length,
      returned_length: slice.length,
      data_base64: slice.toString("base64"),
      range_sha256: sha256(slice),
      range_ends_at_eof: offset + slice.length === bytes.length,
      verified_byte_length: bytes.length,
    };
    return { kind: "piece", run_id: randomUUID(), artifact, offset, length, result };
  };
  const reversed = Array.from({ length: 15 }, (_, index) => piece(16 - index));
  const rest = peekEvents();
  return {
    deliveries: [piece(0), piece(1), { kind: "recreated", how: "recreate" }, ...reversed, piece(0)],
    ledgers: [{ rest, stream: structuredClone(rest) }],
  };
}

export const pieceAt = (trace: Trace | undefined, index: number): Piece => trace?.deliveries[index] as Piece;

/** Changes one byte of a piece, and with `rehash` makes its own hash fit. */
export function corrupt({ result }: Piece, rehash = false): void {
  const bytes = Buffer.from(String(result.data_base64), "base64");
  bytes.writeUInt8(bytes.readUInt8(0) ^ 1);
  result.data_base64 = bytes.toString("base64");
  if (rehash) result.range_sha256 = sha256(bytes);
}

/** A folder that lasts as long as the test. */
export function scratch(): string {
  const directory = mkdtempSync(join(tmpdir(), "rangecheck-test-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export async function written(
  report = reportOf(),
  traces: Traces = { scenario: scenarioTrace(), failures: {} },
): Promise<string> {
  const directory = scratch();
  await writeReports(directory, report, traces);
  return directory;
}
