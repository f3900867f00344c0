import { describe, expect, test } from "vitest";
import { HistoryIndex } from "./history-index.ts";
import { judgeHistory } from "./judge.ts";
import { lastNeeded } from "./retention.ts";

// Each operation takes a second's tenth, after the one before it, unless `at` says when it was sent and answered.

const SHA = "a".repeat(64);
const ARTIFACT = { artifact_id: "A", artifact_sha256: SHA, byte_length: 100 };
const who = (name = "ann") => ({ workspace: name === "zoe" ? "other" : "home", principal: name });

const call = (tool, input, outcome, { by = "ann", ...rest } = {}) => ({
  kind: "call",
  tool,
  input,
  outcome,
  by,
  ...rest,
});
const open = (outcome, more = {}, input = {}) =>
  call("open_read", { lease_id: "L", ...ARTIFACT, ttl_seconds: 10, ...input }, outcome, more);
const read = (outcome, more = {}, input = {}) =>
  call("read_range", { lease_id: "L", artifact_sha256: SHA, offset: 0, length: 10, ...input }, outcome, more);
const close = (outcome, more = {}, input = {}) =>
  call("close_read", { lease_id: "L", artifact_sha256: SHA, ...input }, outcome, more);
const peek = (outcome, more = {}) => call("peek", { ...ARTIFACT, offset: 0, length: 10 }, outcome, more);
const grant = (name, more = {}) => ({ kind: "grant", ...who(name), ...more });
const withdrawal = (more = {}) => ({ kind: "withdrawal", ...who(), ...more });
const policy = (more = {}) => ({ kind: "policy change", workspace: "home", ...more });
const damage = (how, more = {}) => ({ kind: "damage", ...ARTIFACT, how, ...more });
const transfer = (outcome, more = {}) => call("transfer", { lease_id: "L", artifact_sha256: SHA }, outcome, more);
const deletion = (more = {}) => ({ kind: "deletion", workspace: "home", ...ARTIFACT, ...more });
const upload = (more = {}) => ({ kind: "retain", workspace: "home", ...ARTIFACT, ...more });
/** Artifact T has the same contents, and is retained for 2 s. */
const TIMED = { artifact_id: "T" };
const timed = () => upload({ ...TIMED, keepSeconds: 2 });
const at = (sentAt, endedAt = sentAt + 50) => ({ sentAt, endedAt });
const CUT_OFF = { endedAt: Infinity };

function historyOf(steps) {
  const grantedAt = new Map();
  let time = -500;
  const all = [grant("ann"), grant("bob"), grant("zoe"), { kind: "retain", workspace: "home", ...ARTIFACT }, ...steps];
  return all.map(({ by, older, ...step }) => {
    const operation = { ...at(step.sentAt ?? time + 100), ...step };
    time = operation.sentAt;
    if (step.kind === "grant")
      grantedAt.set(step.principal, [operation.sentAt, ...(grantedAt.get(step.principal) ?? [])]);
    return grantedAt.has(by)
      ? { ...operation, caller: { ...who(by), grantedAt: grantedAt.get(by)[older ? 1 : 0] } }
      : operation;
  });
}

const judge = (steps) => judgeHistory(historyOf(steps));

describe("a lawful history", () => {
  test.each([
    ["of a plain download", [open("ok"), read("ok"), close("ok"), read("scope_denied"), close("ok")]],
    ["in which a read races a close, and wins", [open("ok"), close("ok", at(100, 400)), read("ok", at(200))]],
    ["in which it loses", [open("ok"), read("scope_denied", at(100, 400)), close("ok", at(200))]],
    [
      "with either code where two apply",
      [open("ok"), close("ok"), policy(), read("scope_denied"), read("state_mismatch")],
    ],
    ["with a close that was cut off, and did not happen", [open("ok"), close("no answer", CUT_OFF), read("ok")]],
    ["with one that did", [open("ok"), close("unavailable"), read("scope_denied")]],
    [
      "with an open that was cut off, and happened",
      [open("no answer", CUT_OFF), read("ok"), open("scope_denied", { by: "bob" })],
    ],
    ["with a read in the second after the ttl", [open("ok"), read("ok", at(10_500)), read("scope_denied", at(10_600))]],
    [
      "with racing opens, of which the later wins",
      [open("state_mismatch", at(0, 300)), open("ok", at(100), { ttl_seconds: 20 })],
    ],
    [
      "with an open that races a change of policy",
      [open("ok", at(0, 300)), policy(at(100)), read("ok", at(400)), read("state_mismatch")],
    ],
    [
      "with an older token after a renewal",
      [open("ok"), grant("ann"), read("ok", { older: true }), read("unauthenticated", { older: true })],
    ],
    [
      "with a lease from before a withdrawal",
      [open("ok"), withdrawal(), grant("ann"), read("scope_denied"), read("ok")],
    ],
    ["with a close after a change of policy", [open("ok"), policy(), close("state_mismatch"), close("ok")]],
    ["with damage during a read", [open("ok"), read("ok", at(100, 400)), damage("changed", at(200))]],
    [
      "with a damaged file that is put away",
      [open("ok"), damage("changed"), read("integrity_failed"), read("source_unavailable")],
    ],
    [
      "with a refusal after a repair",
      [open("ok"), damage("changed"), { kind: "repair", ...ARTIFACT }, read("integrity_failed"), read("ok")],
    ],
    ["with an open that looks at the bytes", [damage("missing"), open("source_unavailable")]],
    [
      "with a peek whose lease may be newer than the policy",
      [peek("ok", { ...at(0, 500), pass: { outlasted: 400 } }), policy(at(100))],
    ],
    [
      "with an id that comes to another workspace later",
      [
        open("scope_denied", { by: "zoe" }),
        { kind: "retain", workspace: "other", ...ARTIFACT },
        open("ok", { by: "zoe" }),
      ],
    ],
    ["with an overloaded server", [open("unavailable"), open("ok"), read("unavailable")]],
  ])("%s has no breach", (_what, steps) => {
    expect(judge(steps).breaches).toEqual([]);
  });
});

describe("an unlawful history", () => {
  const held = { ...at(100, 500), pass: { begunBy: 150, outlasted: 400 } };

  test.each([
    ["access.token", [open("ok", { by: "nobody" })]],
    ["access.withdrawn", [open("ok"), withdrawal(), read("ok")]],
    ["access.policy", [open("ok"), policy(), read("ok")]],
    ["scope.artifact", [open("ok", { by: "zoe" })]],
    ["scope.lease", [open("ok"), read("ok", { by: "bob" })]],
    ["scope.no-oracle", [open("ok"), policy(), read("state_mismatch", { by: "bob" })]],
    ["scope.taken-id", [open("ok"), open("ok", { by: "bob" })]],
    ["open.pins", [open("ok", {}, { byte_length: 99 })]],
    ["open.reuse", [open("ok", at(0, 300)), open("ok", at(100, 400), { ttl_seconds: 20 })]],
    ["open.retry", [open("ok", { result: { expires_at_epoch: 1 } }), open("ok", { result: { expires_at_epoch: 2 } })]],
    ["open.no-revival", [open("ok"), close("ok"), open("ok"), read("ok")]],
    ["close.ends-lease", [open("ok"), close("ok"), read("ok")]],
    ["close.refused", [open("ok"), close("ok", {}, { artifact_sha256: "b" }), read("scope_denied")]],
    ["lease.expires", [open("ok"), read("ok", at(11_200))]],
    ["read.result", [open("ok"), read("scope_denied", at(9_000))]],
    ["read.result", [open("ok"), close("no answer", CUT_OFF, { lease_id: "M" }), read("state_mismatch")]],
    ["read.past-end", [open("ok"), read("ok", {}, { offset: 101 })]],
    ["integrity.outside-range", [open("ok"), damage("changed", { at: 50 }), read("ok")]],
    ["integrity.missing", [open("ok"), damage("missing"), read("integrity_failed")]],
    ["recheck.close", [open("ok"), read("ok", held), close("ok", at(200))]],
    ["recheck.grant", [open("ok"), read("ok", held), withdrawal(at(200))]],
    ["peek.admission", [peek("ok", held), policy(at(200))]],
  ])("breaks %s, and nothing else (%#)", (requirement, steps) => {
    expect(judge(steps).breaches.map((it) => it.requirement)).toEqual([requirement]);
  });

  test("names the circumstances that may be to blame", () => {
    const [breach] = judge([open("ok"), close("ok"), { kind: "crash" }, read("ok")]).breaches;
    expect(breach).toMatchObject({ requirement: "close.ends-lease", circumstances: ["crash.state"] });
  });

  test("is not excused by a change that was cut off before an earlier restart", () => {
    const steps = [policy({ ...CUT_OFF, unsure: true }), { kind: "crash" }, open("ok"), read("state_mismatch")];
    expect(judge(steps).breaches).toHaveLength(1);
  });
});

test("a requirement is tested only where it alone decides an answer", () => {
  const tested = (steps) => judge(steps).tested.has("recheck.close");
  const closing = [close("ok", at(200))];
  expect(tested([open("ok"), read("scope_denied", { ...at(100, 500), pass: { outlasted: 400 } }), ...closing])).toBe(
    true,
  );
  expect(tested([open("ok"), read("scope_denied", at(100, 500)), ...closing])).toBe(false);
  expect(
    tested([
      open("ok"),
      policy(at(60, 70)),
      read("scope_denied", { ...at(100, 500), pass: { outlasted: 400 } }),
      ...closing,
    ]),
  ).toBe(false);
});

describe("transfers, retention and pages", () => {
  const held = { ...at(100, 500), pass: { outlasted: 400 } };
  test.each([
    ["a body that a close cuts off", [open("ok"), transfer("ok", { cutOffAt: 900 }), close("ok")], []],
    ["a body that nothing explains", [open("ok"), transfer("ok", { cutOffAt: 900 })], ["transfer.bytes"]],
    ["a transfer after a close", [open("ok"), close("ok"), transfer("ok")], ["transfer.admission"]],
    ["one closed in its pass", [open("ok"), transfer("ok", held), close("ok", at(200))], ["transfer.recheck"]],
    ["one of damaged bytes", [open("ok"), damage("changed"), transfer("ok")], ["transfer.verified"]],
    ["a 412 for damaged bytes", [open("ok"), damage("changed"), transfer("ok", { bodiless: true })], []],
    ["either code after a deletion", [open("ok"), deletion(), read("scope_denied"), read("source_unavailable")], []],
    ["a read after a deletion", [open("ok"), deletion(), read("ok")], ["retention.deleted"]],
    ["a deletion in the pass", [open("ok"), read("ok", held), deletion(at(200))], ["retention.recheck"]],
    ["the page of an unknown run", [call("page", { runId: "R" }, "scope_denied")], []],
    [
      "that of a known one",
      [open("ok", { result: { run_id: "R" } }), call("page", { runId: "R" }, "scope_denied")],
      ["page.run"],
    ],
    ["a deletion elsewhere", [deletion({ workspace: "other" }), open("scope_denied")], ["open.result"]],
    ["an upload that brings an id back", [deletion(), upload(), open("ok"), read("ok")], []],
    ["one that does not", [deletion(), upload(), open("scope_denied")], ["open.result"]],
    ["an open within the time", [timed(), open("scope_denied", at(1_500), TIMED)], ["open.result"]],
    ["an open in the second after it", [timed(), open("scope_denied", at(2_500), TIMED), open("ok", {}, TIMED)], []],
    ["an open after it", [timed(), open("ok", at(3_500), TIMED)], ["retention.time-up"]],
    ["a retry after it", [timed(), open("ok", {}, TIMED), open("scope_denied", at(3_500), TIMED), read("ok")], []],
    ["a live lease after it", [timed(), open("ok", {}, TIMED), read("source_unavailable", at(3_500))], ["read.result"]],
    ["a closed one after it", [timed(), open("ok", {}, TIMED), close("ok"), read("source_unavailable", at(3_500))], []],
  ])("%s", (_name, steps, broken) => {
    expect(judge(steps).breaches.map((it) => it.requirement)).toEqual(broken);
  });

  test("bytes are needed until the last of their artifacts and leases has ended", () => {
    const needed = (steps) => Math.round(lastNeeded(new HistoryIndex(historyOf(steps)), SHA) / 1000);
    expect(needed([timed()])).toBe(Infinity);
    expect(needed([timed(), deletion()])).toBe(3);
    expect(needed([timed(), deletion(), open("ok", {}, TIMED)])).toBe(11);
    expect(needed([timed(), deletion(), open("ok", {}, TIMED), close("ok", at(5_000))])).toBe(5);
  });
});
