import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../fixtures/testing/programs.ts";
import { keyPair } from "../../reports/testing/keys.ts";
import { scratch } from "../../reports/testing/runs.ts";
import { packageFile } from "../../spec/installation.ts";
import { changed, execute, project, rangecheck, run } from "../testing/command.ts";

const cosign = findProgram("cosign");
const QUICK = ["--seed", "1", "--effort", "0.05", "--no-shrink"];
const node = (script: string, ...args: string[]) => ["--", process.execPath, packageFile(script), ...args];

test("neither the key nor its path reaches a report, the output or the target", async () => {
  const { keyFile, publicFile, pem, body } = keyPair();
  const folder = scratch();
  const variables = {
    KEY: pem,
    ENCODED: btoa(pem),
    FILE: keyFile,
    SCRIPT: `x --sign=${keyFile} y`,
    KEPT: `${keyFile}.pub`,
  };
  const target = ["sh", "-c", 'env >>seen; exec "$@"', "sh", ...changed("read-ignores-pin")];
  const args = [...QUICK, "--only", "read.pin", "--sign", keyFile, "--", ...target];
  const { out, output, having } = await run(args, folder, variables);
  expect(having("fail")).toEqual(["read.pin"]);

  const seen = readFileSync(join(folder, "seen"), "utf8");
  expect(Object.keys(variables).filter((name) => seen.includes(`\n${name}=`) || seen.startsWith(`${name}=`))).toEqual([
    "KEPT",
  ]);
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
  const texts = files.map((it) => readFileSync(join(it.parentPath, it.name), "utf8"));
  const statement = atob(JSON.parse(readFileSync(join(out, "attestation.json"), "utf8")).payload);
  for (const secret of [body, "signing-key"]) expect([output, statement, ...texts].join()).not.toContain(secret);
  expect((await rangecheck(["verify", out, "--key", publicFile])).output).toContain("Statement FAILED");
});

test("a wrong key, or one inside --out, stops the run before its target starts", async () => {
  const { keyFile, publicFile } = keyPair();
  const folder = scratch();
  cpSync(keyFile, join(folder, "out/key.pem"));
  for (const [key, cause] of Object.entries({ [publicFile]: "PUBLIC KEY", "out/key.pem": "would be published" })) {
    const { code, stderr } = await rangecheck(["run", "--out", "out", "--sign", key, "--", "touch", "started"], folder);
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
  }
  expect(existsSync(join(folder, "started"))).toBe(false);
});

test("the config's key signs a run, and a replay does without it", async () => {
  const { keyFile, publicFile } = keyPair();
  const config = { command: changed("read-ignores-pin"), sign: keyFile };
  const folder = project({ "rangecheck.config.js": `export default ${JSON.stringify(config)};` });
  const { out } = await run([...QUICK, "--only", "read.pin"], folder);
  expect((await rangecheck(["verify", out, "--key", publicFile])).code).toBe(0);
  const replayed = await run(["--replay", join(out, "replays/read.pin.json")], folder);
  expect(existsSync(join(replayed.out, "attestation.json"))).toBe(false);
});

test.each([
  ["client", ["--only", "client.lawful-requests"]],
  ["http", ["--only", "http.whole", ...node("dist/fixtures/mutants/http/bin.js", "{root}", "{port}")]],
  ["pages", ["--only", "paging.missing-file", "--tool", "read", ...node("dist/fixtures/mutants/paging/bin.js")]],
])("%s signs its folder", async (verb, args) => {
  const [{ keyFile, publicFile }, folder] = [keyPair(), scratch()];
  const ran = await rangecheck([verb, ...QUICK, "--sign", keyFile, ...args], folder);
  expect(ran.code, ran.output).toBe(0);
  const { code, output } = await rangecheck(["verify", "reports/latest", "--key", publicFile], folder);
  expect([code, output]).toEqual([0, expect.stringContaining("Statement WARNED")]);
});

test.skipIf(!cosign)("cosign accepts the attestation offline, but not with another key or manifest", async () => {
  const { keyFile, publicFile } = keyPair();
  const { out } = await run([...QUICK, "--only", "read.pin", "--sign", keyFile]);
  const documented = /^cosign (verify-blob-attestation.*?)\n```/ms.exec(
    readFileSync(packageFile("docs/evidence.md"), "utf8"),
  );
  const words = documented?.[1]?.replaceAll("reports/latest", out).split(/[\s\\]+/) ?? [];
  const check = (key: string) =>
    execute([cosign as string, ...words.map((word) => (word === "public.pem" ? key : word))], out, { HOME: scratch() });
  expect(await check(publicFile)).toMatchObject({ code: 0, output: expect.stringContaining("Verified OK") });
  expect((await check(keyPair().publicFile)).code).toBe(1);
  appendFileSync(join(out, "manifest.json"), " ");
  expect((await check(publicFile)).code).toBe(1);
});
