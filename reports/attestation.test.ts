import { type KeyObject, verify } from "node:crypto";
import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Observations } from "../spec/schemas/report.ts";
import { annotationsOf, attest, Statement } from "./attestation.ts";
import { clearReports } from "./clear.ts";
import { Envelope, payloadOf, seal } from "./dsse.ts";
import { ATTESTATION, COVERAGE_LISTING, sha256 } from "./folder.ts";
import { keyPair } from "./testing/keys.ts";
import { checks, failure, reportOf, scenarioTrace, scratch, waiver, written } from "./testing/runs.ts";
import { verifyRun } from "./verify.ts";
import { writeReports } from "./write.ts";

async function signed(seen: Partial<Observations> = {}, directory = scratch()) {
  const pair = keyPair();
  await writeReports(directory, reportOf(seen), { scenario: scenarioTrace(), failures: {} }, pair);
  const file = join(directory, ATTESTATION);
  const envelope = Envelope.parse(JSON.parse(readFileSync(file, "utf8")));
  const statement = Statement.parse(JSON.parse(payloadOf(envelope).toString()));
  const replace = (other: Envelope) => writeFileSync(file, JSON.stringify(other));
  return { ...pair, directory, file, envelope, statement, replace };
}
type Signed = Awaited<ReturnType<typeof signed>>;

test("the signature is over DSSE's encoding of a statement about the manifest", async () => {
  const { directory, envelope, statement, publicKey } = await signed({
    target: { ...reportOf().target, name: "倉庫" },
  });
  const payload = payloadOf(envelope);
  const encoded = Buffer.from(`DSSEv1 28 application/vnd.in-toto+json ${payload.length} ${payload}`);
  expect(verify(null, encoded, publicKey, Buffer.from(envelope.signatures[0]?.sig ?? "", "base64"))).toBe(true);
  expect(statement.subject[0].digest.sha256).toBe(sha256(readFileSync(join(directory, "manifest.json"))));
  expect((await verifyRun(directory, publicKey)).statement).toEqual(statement);
});

test.each<[string, Partial<Observations>, object, object]>([
  ["qualified", {}, { result: "PASSED", failedTests: [] }, { profiles: ["reads", "ledger", "crash"], effort: 1 }],
  [
    "qualified",
    {
      effort: 0.1,
      target: { ...reportOf().target, is_reference: true },
      checks: checks({ "pass.blocks": { trusted: { "pass.blocks": "its own counts" } } }),
    },
    { result: "PASSED" },
    {
      effort: 0.1,
      target: { name: "store", commit: "abc123", is_reference: true },
      on_trust: [{ requirement: "pass.blocks", reason: "its own counts" }],
    },
  ],
  [
    "accepted",
    { failures: [failure("read.pin")], waivers: [waiver("read.pin")] },
    { result: "WARNED", warnedTests: ["read.pin"] },
    { waived: [{ requirement: "read.pin", reason: "planned" }] },
  ],
  [
    "accepted",
    { selection: { only: ["read.pin"] } },
    { result: "WARNED", passedTests: ["read.pin"] },
    { only: ["read.pin"] },
  ],
  ["failed", { failures: [failure("read.pin")] }, { result: "FAILED", failedTests: ["read.pin"] }, {}],
  [
    "incomplete",
    { checks: checks({ "read.pin": { state: "unverified" } }) },
    { result: "FAILED" },
    { untested: ["read.pin"] },
  ],
])("the statement of a run that is %s says what narrows it (%#)", async (verdict, seen, predicate, annotations) => {
  const { statement } = await signed(seen);
  expect(statement.predicate).toMatchObject(predicate);
  expect(annotationsOf(statement)).toMatchObject({ verdict, ...annotations });
});

const restated = (edit: (statement: Statement) => unknown) => (run: Signed) => {
  edit(run.statement);
  run.replace(attest(run.statement, run.key));
};

test.each<[string, (run: Signed) => unknown, string]>([
  ["no attestation", ({ file }) => rmSync(file), "attestation.json is missing"],
  ["a cut attestation", ({ file }) => writeFileSync(file, '{"payload'), "is not JSON"],
  ["no signature", (run) => run.replace({ ...run.envelope, signatures: [] }), "no valid signature"],
  ["another signer", (run) => run.replace(attest(run.statement, keyPair().key)), "no valid signature"],
  [
    "an edited statement",
    (run) => run.replace({ ...run.envelope, payload: btoa(atob(run.envelope.payload).replace("FAILED", "PASSED")) }),
    "no valid signature",
  ],
  ["another type", (run) => run.replace(seal("text/plain", payloadOf(run.envelope), run.key)), "no in-toto statement"],
  [
    "every file written anew",
    async ({ directory }) => cpSync(await written(), directory, { recursive: true }),
    "is for another manifest.json",
  ],
  ["a changed file", ({ directory }) => appendFileSync(join(directory, "summary.md"), " "), "summary.md was altered"],
  ["a better result", restated((it) => (it.predicate.result = "PASSED")), '"PASSED" as result'],
  ["a higher effort", restated((it) => (annotationsOf(it).effort = 9)), "9 as effort"],
  ["a later format", restated((it) => (annotationsOf(it).schema_version = 2)), "reads up to 1"],
])("a folder with %s does not verify with the key", async (_what, change, cause) => {
  const run = await signed({ failures: [failure("read.pin")] });
  await change(run);
  await expect(verifyRun(run.directory, run.publicKey)).rejects.toThrow(cause);
});

test("a second signature, URL-safe base64 and fields of others are in order", async () => {
  const { directory, statement, key, publicKey, replace } = await signed();
  statement.predicate.url = "https://example.com/runs/???>>>";
  const by = (signer: KeyObject) => attest(statement, signer);
  const signatures = [keyPair().key, key].flatMap((signer) => by(signer).signatures);
  replace({ ...by(key), payload: payloadOf(by(key)).toString("base64url"), signatures });
  expect((await verifyRun(directory, publicKey)).statement).toEqual(statement);
});

test("the signature covers the files of code coverage", async () => {
  const directory = scratch();
  mkdirSync(join(directory, "coverage"));
  const listing = { schema_version: 2, names: ["lcov.info"], sha256: { "lcov.info": sha256("LH:1") } };
  writeFileSync(join(directory, COVERAGE_LISTING), JSON.stringify(listing));
  writeFileSync(join(directory, "coverage/lcov.info"), "LH:1");
  const share = { covered: 1, total: 2 };
  const code_coverage = { lines: share, branches: share, files: [], thresholds: { lines: 0, branches: 0 } };
  const { publicKey } = await signed({ code_coverage }, directory);
  await verifyRun(directory, publicKey);
  writeFileSync(join(directory, "coverage/lcov.info"), "LH:2");
  await expect(verifyRun(directory, publicKey)).rejects.toThrow("coverage/lcov.info was altered");
});

test("a later unsigned run removes the attestation, even one that was stale already", async () => {
  const [{ file }, directory] = [await signed(), await written()];
  cpSync(file, join(directory, ATTESTATION));
  await writeReports(directory, reportOf(), { failures: {} });
  expect(existsSync(join(directory, ATTESTATION))).toBe(false);
});

test("another program's attestation.json stays, and stops a signed run before it starts", async () => {
  const directory = scratch();
  writeFileSync(join(directory, ATTESTATION), "{}");
  await clearReports(directory);
  await expect(clearReports(directory, keyPair())).rejects.toThrow("it holds attestation.json");
});
