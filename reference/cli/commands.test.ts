import { randomBytes, randomUUID } from "node:crypto";
import { createReadStream, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { LedgerEvent } from "../../spec/schemas/ledger.ts";
import { newUser } from "../testing/command.ts";
import { collect } from "../testing/served.ts";

test("put, serve and fetch give back a real binary, with no set-up", async () => {
  const user = newUser();
  const binary = Buffer.concat(await collect(createReadStream(process.execPath, { end: 5_000_000 })));
  writeFileSync(user.at("binary"), binary);
  const { stdout: handle } = await user.run(["put", "binary"]);
  await user.serve();

  expect(await user.run(["fetch", handle, "-o", "copy"])).toMatchObject({ code: 0, stderr: "" });
  expect(readFileSync(user.at("copy")).equals(binary)).toBe(true);
  const range = await user.run(["fetch", "-", "--offset", "8000", "--length", "20000"], {
    input: `\ufeff${handle}\r\n`,
  });
  expect(range.bytes).toEqual(binary.subarray(8000, 28_000));
  expect(await user.run(["fetch", handle, "-o", "copy"])).toMatchObject({ code: 0 });
  expect(readdirSync(user.at()).sort()).toEqual([".local", "binary", "copy"]);
});

test("fetch takes the variables of the spec, and a grant works until it is withdrawn", async () => {
  const user = newUser();
  const handle = await user.put(Buffer.alloc(0));
  const { url } = await user.serve();
  const principal = randomUUID();
  const env = {
    RANGECHECK_URL: url,
    RANGECHECK_TOKEN: (await user.run(["grant", principal])).stdout,
    RANGECHECK_ARTIFACT_ID: handle.artifact_id,
    RANGECHECK_ARTIFACT_SHA256: handle.artifact_sha256,
    RANGECHECK_BYTE_LENGTH: "0",
    RANGECHECK_OUTPUT: "first",
    RANGECHECK_STATE_DIR: "elsewhere",
  };
  expect(await user.run(["fetch"], { env })).toMatchObject({ code: 0 });
  expect(readFileSync(user.at("first"))).toHaveLength(0);

  await user.run(["withdraw", principal]);
  const refused = await user.run(["fetch", "-o", "second"], { env });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("withdrawn") });
  expect(existsSync(user.at("second"))).toBe(false);
});

test("state is private, the server stores no token, and there is no control API", async () => {
  const user = newUser();
  await user.put(randomBytes(100));
  const server = await user.serve();
  const { stdout: token } = await user.run(["grant", randomUUID()]);
  await user.run(["fetch", "handle.json"]);

  for (const name of ["", ...readdirSync(user.state, { recursive: true, encoding: "utf8" })]) {
    const path = join(user.state, name);
    if (!name.includes("/")) expect(statSync(path).mode & 0o077, name).toBe(0);
    if (statSync(path).isFile()) expect(readFileSync(path).includes(token), name).toBe(false);
  }
  const control = await fetch(`${server.url}/workspaces/${randomUUID()}/grants/${randomUUID()}`, { method: "PUT" });
  expect(control.status).toBe(404);
  expect(await server.kill("SIGTERM")).toBe(0);
  expect(existsSync(join(user.state, "connection.json"))).toBe(false);
});

test("the token of a killed server is not sent to its port", async () => {
  const user = newUser();
  await (await user.serve()).kill();
  expect(await user.run(["events"])).toMatchObject({ code: 1, stderr: expect.stringContaining("Nothing serves") });
});

test("events --follow carries on across a killed server, and prints what events prints", async () => {
  const user = newUser();
  await user.put(randomBytes(100));
  const first = await user.serve();
  const lines: string[] = [];
  createInterface(user.start(["events", "--follow"]).child.stdout).on("line", (line) => lines.push(line));
  const followed = (count: number) => expect.poll(() => lines.length, { timeout: 30_000 }).toBe(count);

  await user.run(["fetch", "handle.json"]);
  await followed(9);
  await first.kill();
  await user.serve(first.port);
  await user.run(["fetch", "handle.json", "--length", "1"]);
  await followed(18);

  expect((await user.run(["events"])).stdout).toBe(lines.join("\n"));
  const { run_id, cursor } = LedgerEvent.parse(JSON.parse(lines[3] ?? ""));
  const ofRun = await user.run(["events", "--run", run_id, "--after", String(cursor)]);
  expect(ofRun.stdout).toBe(lines.slice(4, 6).join("\n"));
});
