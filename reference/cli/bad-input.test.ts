import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Database } from "../storage/sqlite/database.ts";
import { newUser } from "../testing/command.ts";

function expectRefusal({ code, stdout, stderr }, cause) {
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toMatch(/^.*\n$/);
  expect(stderr).toContain(cause);
}

const HANDLE = JSON.stringify({ artifact_id: randomUUID(), artifact_sha256: "a".repeat(64), byte_length: 5 });

test.for([
  [["put", "absent"], "no such file"],
  [["put", "."], "is a directory"],
  [["put", "huge"], "at most 1 GiB"],
  [["put", "text", "--media-type", "Text; x"], "media type"],
  [["fetch"], "Give a handle"],
  [["fetch", "huge"], "too large to be a handle"],
  [["fetch", "text"], "not JSON"],
  [["fetch", "."], "a directory"],
  [["fetch", HANDLE.replace("aaaaaaaaaaaa", "../../../../")], "artifact_sha256"],
  [["fetch", HANDLE], "rangecheck-ref serve"],
  [["fetch", HANDLE, "-o", "absent/out"], "no such file"],
  [["fetch", HANDLE, "--url", "localhost:1"], "not an http or https URL"],
  [["fetch", HANDLE, "--offset", "1.5"], "whole number"],
  [["fetch", HANDLE, "-o", ""], "Give a path"],
  [["put", "text", "--state", ""], "Give a path"],
  [["grant", "\u001b[2J"], "lower-case UUID"],
  [["withdraw", randomUUID()], "never granted"],
  [["target"], "RANGECHECK_STATE_DIR"],
])("%j is refused in one line", async ([args, cause]) => {
  const user = newUser();
  writeFileSync(user.at("text"), "text");
  writeFileSync(user.at("huge"), "");
  truncateSync(user.at("huge"), 2 ** 30 + 1);
  expectRefusal(await user.run(args), cause);
});

test("a port in use, an existing output and a foreign URL leave the running server and the file alone", async () => {
  const user = newUser();
  const bytes = randomBytes(4);
  await user.put(bytes);
  const { port, url } = await user.serve();
  writeFileSync(user.at("mine"), "mine");

  expectRefusal(await user.run(["serve", "--port", port]), `Port ${port} is in use`);
  expectRefusal(await user.run(["fetch", "handle.json", "-o", "mine"]), "exists already");
  expectRefusal(await user.run(["fetch", "handle.json", "--url", `${url}/other`]), "needs a token");
  expectRefusal(await user.run(["fetch", "handle.json", "--offset", "5"]), "past the end, 4");
  expect(readFileSync(user.at("mine"), "utf8")).toBe("mine");
  expect((await user.run(["fetch", "handle.json"])).bytes).toEqual(bytes);
});

test("a disk that takes no more leaves no part of a file, and the rerun finishes", async () => {
  const user = newUser();
  const bytes = randomBytes(600_000);
  const full = { fileBlocks: 500 };
  writeFileSync(user.at("source"), bytes);
  expectRefusal(await user.run(["put", "source"], full), "EFBIG");
  expect(readdirSync(join(user.state, "artifacts"))).toEqual([]);

  await user.put(bytes);
  await user.serve();
  // First in a transfer, then while keeping pieces, and then, with all of them kept, while writing the output.
  expectRefusal(await user.run(["fetch", "handle.json", "-o", "copy"], full), "EFBIG");
  expectRefusal(await user.run(["fetch", "handle.json", "-o", "copy", "--no-transfer"], full), "EFBIG");
  const unread = user.start(["fetch", "handle.json"]);
  unread.child.stdout.once("data", () => unread.child.stdout.destroy());
  await new Promise((ended) => unread.child.once("exit", ended));
  expectRefusal(await user.run(["fetch", "handle.json", "-o", "copy"], full), "EFBIG");
  expect((await user.run(["fetch", "handle.json"])).bytes.equals(bytes)).toBe(true);
  expect(readdirSync(user.at()).sort()).toEqual([".local", "handle.json", "source"]);
});

test("an interrupted put leaves nothing", async () => {
  const user = newUser();
  const put = user.start(["put", "-"]);
  // More than a pipe holds, so the command is reading by the time this is written.
  await new Promise((written) => put.child.stdin.write(randomBytes(2 ** 21), written));
  expect(await put.kill("SIGINT")).toBe(1);
  expect(readdirSync(join(user.state, "artifacts"))).toEqual([]);
});

test("state of a newer version is refused and kept", async () => {
  const user = newUser();
  const { port, kill } = await user.serve();
  const newerPieces = join(user.state, "pieces", "any.pieces-v2");
  mkdirSync(join(user.state, "pieces"));
  writeFileSync(newerPieces, "");
  expectRefusal(await user.run(["fetch", HANDLE]), "needs a newer rangecheck");
  expect(existsSync(newerPieces)).toBe(true);
  await kill();

  writeFileSync(join(user.state, "connection.json"), '{"schema_version": 2}');
  expectRefusal(await user.run(["events"]), "needs a newer rangecheck");

  const database = new Database(user.state);
  database.run("PRAGMA user_version = 3");
  database.close();
  expectRefusal(await user.run(["serve", "--port", port]), "state of version 3");
});
