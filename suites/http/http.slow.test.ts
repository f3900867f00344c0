import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { parse } from "shell-quote";
import { expect, onTestFinished, test } from "vitest";
import { FileServer } from "../../fixtures/file-server/server.ts";
import { findProgram } from "../../fixtures/testing/programs.ts";
import { scratch } from "../../reports/testing/runs.ts";
import { packageFile } from "../../spec/installation.ts";
import { REQUIREMENTS } from "../../spec/requirements.ts";
import { execute, project, rangecheck } from "../testing/command.ts";
import { HTTP_CHECKS } from "./checks/index.ts";

const SECRET = "s3cr3t-t0ken";
const server = (...names: string[]) => [
  process.execPath,
  packageFile("dist/fixtures/mutants/http/bin.js"),
  "{root}",
  "{port}",
  ...names,
];

async function http(args: string[], cwd = scratch()) {
  const out = scratch();
  const result = await rangecheck(["http", "--out", out, ...args], cwd);
  const report = result.code === 2 ? undefined : JSON.parse(readFileSync(join(out, "report.json"), "utf8"));
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
  const written = files.map((it) => readFileSync(join(it.parentPath, it.name), "utf8")).join();
  return { ...result, report, out, everything: result.output + written };
}

/** A server in this process, which lets a test see each request and change it. */
async function running(edit = (_request, _response): unknown => undefined) {
  const root = scratch();
  const files = new FileServer(root);
  const requests: string[] = [];
  const listener = createServer((request, response) => {
    requests.push(`${request.method}`);
    edit(request, response);
    if (!response.headersSent && !response.destroyed) files.handle(request, response);
  });
  await new Promise<void>((resolve) => listener.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void listener.close().closeAllConnections());
  return { root, requests, host: `127.0.0.1:${(listener.address() as { port: number }).port}` };
}

test("every requirement has a check that it cannot pass without", () => {
  const covered = HTTP_CHECKS.filter(({ supplementary }) => !supplementary).flatMap(({ covers }) => covers);
  expect(REQUIREMENTS.filter(({ id, profile }) => profile === "http" && !covered.includes(id))).toEqual([]);
});

test("a running server with --root qualifies, and its folder is left as it was", async () => {
  const { root, host } = await running((request) => {
    request.url = request.url.replace("/base", "");
  });
  writeFileSync(join(root, "mine"), "kept");
  const { report } = await http(["--url", `http://${host}/base/`, "--root", root]);
  expect([report.verdict, readdirSync(root)]).toEqual(["qualified", ["mine"]]);
});

test("one resource is accepted after a bounded load, whatever the effort", async () => {
  const { root, host, requests } = await running();
  writeFileSync(join(root, "big.bin"), Buffer.alloc(3_000_000, "0123456789abc"));
  const { report, output } = await http(["--url", `http://${host}/big.bin`]);
  expect(report.verdict, output).toBe("accepted");
  requests.length = 0;
  await http(["--url", `http://${host}/big.bin`, "--effort", "50"]);
  expect(requests.length).toBeLessThanOrEqual(600);
  expect([new Set(requests), readdirSync(root)]).toEqual([new Set(["GET", "HEAD"]), ["big.bin"]]);
});

test("a resource that changes with each request is not accused", async () => {
  let count = 0;
  const { root, host } = await running(() =>
    writeFileSync(join(root, "clock.txt"), `${count++}`.repeat(99).slice(0, 99)),
  );
  expect((await http(["--url", `http://${host}/clock.txt`])).report).toMatchObject({
    verdict: "incomplete",
    failures: [],
  });
});

test("a server that never answers 206 is incomplete", async () => {
  const { root, host } = await running((request) => delete request.headers.range);
  const { code, report } = await http(["--url", `http://${host}`, "--root", root]);
  expect([code, report.failures]).toEqual([3, []]);
});

test("no credential of a URL or a driver reaches a report, even if the server echoes it", async () => {
  const { root, host } = await running((request, response) => {
    const sent = `${request.url} ${request.headers.authorization}`;
    if (!sent.includes(SECRET)) response.writeHead(403).end();
    else if (request.headers.range === "bytes=-1") response.writeHead(206, { "Content-Range": sent }).end("x");
  });
  writeFileSync(join(root, "a.txt"), "0123456789".repeat(9));
  const config = `import { renameSync, rmSync, writeFileSync } from "node:fs";
    const root = ${JSON.stringify(root)};
    export default { http: { driver: {
      put(name, bytes) {
        writeFileSync(root + "/new-" + name, bytes);
        renameSync(root + "/new-" + name, root + "/" + name);
        return { url: "http://${host}/" + name, headers: { Authorization: "Bearer ${SECRET}" } };
      },
      remove: (name) => rmSync(root + "/" + name),
    } } };`;
  const folder = project({ "rangecheck.config.mjs": config });
  for (const args of [[], ["--url", `http://someone:${SECRET}@${host}/a.txt?signature=${SECRET}`]]) {
    const { report, everything } = await http(args, folder);
    expect(report.failures.map((it) => it.requirement)).toContain("http.content-range");
    for (const secret of [SECRET, btoa(`someone:${SECRET}`)]) expect(everything).not.toContain(secret);
  }
  expect(readdirSync(root)).toEqual(["a.txt"]);
  expect(await rangecheck(["run"], folder)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/names no target/),
  });
});

test.each([
  ["garbled", (response) => response.socket.end("hello\r\n\r\n") && response.destroy(), "http.message"],
  ["silent", (response) => response.writeHead(206), "http.responsive"],
  ["endless", (response) => response.writeHead(416).write(Buffer.alloc(2 ** 23)), "http.message"],
])("an answer that is %s is cut off and reported", async (_what, answer, id) => {
  const { root, host } = await running(
    (request, response) => request.headers.range === "bytes=5-3" && answer(response),
  );
  const { report } = await http([
    "--url",
    `http://${host}`,
    "--root",
    root,
    "--time-scale",
    "0.2",
    "--only",
    `http.invalid-range,${id}`,
  ]);
  expect(report.failures.map((it) => it.requirement)).toEqual([id]);
});

test.each([
  [[], /Name a server/],
  [["--", "node", "server.js"], /has no \{root\}/],
  [["--", "no-such-program", "{root}", "{port}"], /could not be started/],
  [["--", ...server("no-such-change")], /exited with code 1 before it listened[\s\S]*no-such-change/],
  [["--root", ".", "--", ...server()], /--root goes with --url/],
  [["--url", "ftp://user:password@127.0.0.1/"], /--url must be a URL such as http:\/\/127.0.0.1:8080\/files.\n$/],
])("%j is refused with its cause", async (args, cause) => {
  expect(await http(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
});

test("a server that does not serve the folder is refused with the cause", async () => {
  const { host } = await running();
  const { code, stderr } = await http(["--url", `http://${host}`, "--root", scratch()]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/1000.txt .* got 404/)]);
});

test.skipIf(!findProgram("curl")).each([
  ["suffix-read-from-the-start", /Content-Range: bytes 0-\d+\/1000/],
  ["if-range-takes-a-weak-tag", /HTTP\/1.1 206/],
  ["position-in-32-bits", /^(\d+) 16\n(?!\1 )\d+ 16\n/m],
  ["reopened-for-each-block", /^(\d+) \d+\n(\d+) \d+\n(?!\1 |\2 )\d+ \d+\n/],
])("the script of %s shows its fault without rangecheck", async (name, shown) => {
  const [{ reproduce }] = (await http(["--", ...server(name)])).report.failures;
  expect((await execute(["sh", "-c", reproduce], scratch(), { TMPDIR: scratch() })).stdout).toMatch(shown);
});

test("a failure is replayed, waived and verified", async () => {
  const command = ["--", ...server("unaligned-block-read-from-its-boundary")];
  const cwd = scratch();
  const { report, out } = await http(["--seed", "1", ...command], cwd);
  expect((await execute(parse(report.failures[0].replay) as string[], cwd)).stdout).toMatch(/FAIL http.range-bytes/);
  expect((await rangecheck(["verify", out])).code).toBe(0);
  await rangecheck(["baseline", out], cwd);
  expect((await http(["--baseline", "rangecheck-baseline.yaml", ...command], cwd)).report.verdict).toBe("accepted");
});

test("a requirement whose own check gets no 206 passes when it is run alone", async () => {
  expect((await http(["--only", "http.unknown-unit", "--", ...server()])).report.verdict).toBe("accepted");
});

test("shards merge into the verdict of a whole run", async () => {
  const shards: string[] = [];
  for (const shard of ["1/3", "2/3", "3/3"])
    shards.push((await http(["--seed", "1", "--shard", shard, "--", ...server("compresses", "digests")])).out);
  expect((await rangecheck(["merge", ...shards])).stdout).toMatch(/^qualified \(http\)/m);
});

test("testHttp runs under vitest", async () => {
  const folder = project();
  mkdirSync(join(folder, "test"));
  const source = `import { testHttp } from "rangecheck/vitest"; testHttp({ command: ${JSON.stringify(server("if-match-ignored"))} });`;
  writeFileSync(join(folder, "test/files.test.js"), source);
  const { code, output } = await execute(
    [process.execPath, packageFile("node_modules/vitest/vitest.mjs"), "run"],
    folder,
  );
  expect([code, output]).toEqual([1, expect.stringMatching(/FAIL http.if-match \(must\)/)]);
});
