import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { newUser } from "../testing/command.ts";

test.for(["put", "serve"])("%s removes what a killed put left, and spares a put under way", async (command) => {
  const user = newUser();
  const folder = join(user.state, "artifacts");
  const files = () => (existsSync(folder) ? readdirSync(folder) : []);
  const living = user.start(["put", "-"]);
  await expect.poll(files, { timeout: 30_000 }).toHaveLength(1);
  const killed = user.start(["put", "-"]);
  await expect.poll(files, { timeout: 30_000 }).toHaveLength(2);
  await killed.kill();

  const kept = command === "put" ? [(await user.put(Buffer.from("x"))).artifact_id] : await user.serve().then(() => []);
  living.child.stdin.end("whole");
  const { artifact_id } = JSON.parse(await text(living.child.stdout));
  expect(files().sort()).toEqual([...kept, artifact_id].sort());
  expect(readdirSync(join(user.state, "incoming"))).toEqual([]);
});

test.for(["SIGTERM", "SIGKILL"])("the first server is still found after %s ends a second", async (signal) => {
  const user = newUser();
  await user.put(Buffer.from("hello"));
  const first = await user.serve();
  const second = await user.serve();
  expect(await user.run(["fetch", "handle.json", "--url", first.url])).toMatchObject({ stdout: "hello" });
  await second.kill(signal);
  expect(await user.run(["fetch", "handle.json"])).toMatchObject({ stdout: "hello" });
});

test("the control API refuses a page of another site", async () => {
  const user = newUser();
  const [line] = await once(user.start(["target"], { env: { RANGECHECK_STATE_DIR: user.state } }).child.stdout, "data");
  const url = new URL(JSON.parse(line).control_url);
  const status = async (headers) => (await once(request(url, { headers }).end(), "response"))[0].resume().statusCode;
  const headers = [
    {},
    { origin: url.origin },
    { origin: "https://site.example" },
    { host: `site.example:${url.port}` },
  ];
  expect(await Promise.all(headers.map(status))).toEqual([200, 200, 403, 403]);
});
