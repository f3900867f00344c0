import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newUser } from "../testing/command.ts";

const linesOf = ({ stdout }) => (stdout ? stdout.split("\n").map((line) => JSON.parse(line)) : []);

test("an output is listed, read, audited and removed within its workspace alone", async () => {
  const user = newUser();
  const inTeam = (...args: string[]) => user.run([...args, "--workspace", "team"], { input: "a secret" });
  const [handle, other] = [(await inTeam("put", "-", "--keep", "2h")).stdout, (await inTeam("put", "-")).stdout];
  const { artifact_id, artifact_sha256 } = JSON.parse(handle);
  expect(linesOf(await inTeam("list"))).toMatchObject([
    { artifact_id, expires_at: expect.any(String) },
    { expires_at: null },
  ]);
  expect(linesOf(await user.run(["list"]))).toEqual([]);

  await user.serve();
  expect((await user.run(["fetch", handle])).stderr).toContain("scope_denied");
  expect((await inTeam("fetch", handle, "--offset", "2", "--length", "6")).stdout).toBe("secret");
  await inTeam("fetch", other);

  const pieces = join(user.state, "pieces");
  mkdirSync(pieces, { recursive: true });
  for (const name of [`${artifact_sha256}-0-8.pieces-v1`, "another.pieces-v1"]) writeFileSync(join(pieces, name), "x");
  expect((await user.run(["rm", artifact_id])).stderr).toContain("has no output");
  expect([(await inTeam("rm", artifact_id)).code, (await inTeam("rm", handle)).code]).toEqual([0, 0]);
  expect(readdirSync(pieces)).toEqual(["another.pieces-v1"]);
  expect(readdirSync(join(user.state, "artifacts"))).toEqual([JSON.parse(other).artifact_id]);

  const events = linesOf(await inTeam("events", "--artifact", artifact_id));
  expect(new Set(events.map((it) => it.artifact_id))).toEqual(new Set([artifact_id]));
  expect(events).toContainEqual(expect.objectContaining({ stage: "completed", offset: 2, length: 6 }));
});

test("a running server removes what another process put for a time", async () => {
  const user = newUser();
  await user.serve();
  expect((await user.run(["put", "-", "--keep", "1s"], { input: "brief" })).code).toBe(0);
  await expect.poll(() => readdirSync(join(user.state, "artifacts")), { timeout: 30_000 }).toEqual([]);
});

test("a put past the quota is refused until that is lifted, and a wrong duration or size at once", async () => {
  const user = newUser();
  const put = (...args: string[]) => user.run(["put", "-", ...args], { input: "x".repeat(600) });
  await put();
  expect(linesOf(await user.run(["quota", "1KiB"]))).toEqual([{ max_bytes: 1024, used_bytes: 600 }]);
  expect(await put()).toMatchObject({ code: 1, stderr: expect.stringContaining("quota of 1024 bytes") });
  expect((await user.run(["quota", "none"])).stdout).toBe("null");
  expect((await put()).code).toBe(0);
  for (const keep of ["0", "1.5h", "3M", "99999w"]) expect((await put("--keep", keep)).code).toBe(1);
  expect((await user.run(["quota", "lots"])).stderr).toContain("such as");
  expect(linesOf(await user.run(["list"]))).toHaveLength(2);
});
