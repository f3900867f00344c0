import { expect, test } from "vitest";
import { corrupt, pieceAt, scenarioTrace } from "../../reports/testing/runs.ts";
import type { Trace } from "../schemas/evidence.ts";
import { judgeScenario } from "./scenario.ts";

test("a lawful trace rebuilds the artifact from 17 ranges, with the last piece a duplicate", () => {
  const trace = scenarioTrace();
  const { deliveries, ...judgement } = judgeScenario(trace);
  const { artifact } = pieceAt(trace, 0);
  expect(judgement).toEqual({
    artifact,
    kept: 17,
    sha256: artifact.artifact_sha256,
    byteFindings: [],
    ledgerFindings: [],
  });
  expect(deliveries.flatMap((it, index) => (it.kind === "piece" && it.duplicate ? [index] : []))).toEqual([18]);
});

test.each<[string, (trace: Trace) => unknown, string]>([
  ["a changed byte", (trace) => corrupt(pieceAt(trace, 1)), "at offset 8192, range_sha256 is wrong"],
  ["a changed byte with a fitting hash", (trace) => corrupt(pieceAt(trace, 1), true), "the complete SHA-256 is wrong"],
  ["a duplicate that differs", (trace) => corrupt(pieceAt(trace, 18), true), "differ from an earlier delivery"],
  ["a missing piece", (trace) => trace.deliveries.splice(1, 1), "a gap at offset 8192"],
  ["no piece", (trace) => trace.deliveries.splice(0), "no piece was delivered"],
  [
    "another range's result",
    (trace) => Object.assign(pieceAt(trace, 1), { result: pieceAt(trace, 0).result }),
    "offset is wrong",
  ],
  [
    "text that is no base64",
    (trace) => Object.assign(pieceAt(trace, 1).result, { data_base64: "*" }),
    "not strict base64",
  ],
  [
    "a stream that skips an event",
    (trace) => trace.ledgers[0]?.stream?.splice(2, 1),
    "event 3 of the stream has cursor 4",
  ],
])("finds %s", (_what, alter, message) => {
  const trace = scenarioTrace();
  alter(trace);
  const { byteFindings, ledgerFindings } = judgeScenario(trace);
  expect([...byteFindings, ...ledgerFindings].map((found) => found.message).join("\n")).toContain(message);
});
