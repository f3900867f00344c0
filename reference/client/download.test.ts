import { hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { http } from "msw";
import { setupServer } from "msw/node";
import { expect, onTestFinished, test, vi } from "vitest";
import { HUNG_MS } from "../../spec/limits.ts";
import { collect, served } from "../testing/served.ts";
import { download, fetchTransport, Pieces } from "./index.ts";

const refusal = (code) => ({ status: 503, text: JSON.stringify({ run_id: null, error: { code, message: "no" } }) });
const edited = (edit) => (answer) => {
  const { data } = JSON.parse(answer.text);
  return { status: 200, text: JSON.stringify({ data: { ...data, ...edit(data) } }) };
};
const zeros = (data) => ({ data_base64: Buffer.alloc(data.returned_length).toString("base64") });
const lie = edited((data) => ({ ...zeros(data), range_sha256: hash("sha256", Buffer.alloc(data.returned_length)) }));
const drop = () => Promise.reject(new Error("dropped"));

async function setUp(size?: number) {
  const world = await served(size);
  const pieces = new Pieces(world.handle, new Map());
  const sent = [];
  /** `meddle` may replace the answer to each call. */
  const run = (meddle = (answer, _call) => answer, options = {}) => {
    sent.length = 0;
    async function transport(url, request) {
      const call = { tool: url.split("/").at(-1), ...JSON.parse(request.body), signal: request.signal };
      sent.push(call);
      return meddle(await fetchTransport(url, request), call);
    }
    return download(pieces, { url: world.url, token: world.token, transport, ...options });
  };
  const calls = (tool) => sent.filter((call) => call.tool === tool);
  const offsets = () => calls("read_range").map((call) => call.offset);
  const expectExact = async () => expect(Buffer.concat(await collect(pieces.bytes())).equals(world.bytes)).toBe(true);
  return { ...world, pieces, run, calls, offsets, expectExact };
}

const atSecondPiece =
  (fault, times = Number.POSITIVE_INFINITY) =>
  (answer, call) =>
    call.offset === 8192 && times-- > 0 ? fault(answer, call) : answer;

test.for([0, 1, 8191, 8192, 8193, 100_000])("%i bytes arrive exactly, and the lease is closed", async (size) => {
  const { run, calls, expectExact } = await setUp(size);
  await run();
  await expectExact();
  expect(calls("read_range")).toHaveLength(Math.ceil(size / 8192));
  expect(calls("close_read")).toMatchObject([{ lease_id: calls("open_read")[0].lease_id }]);
});

test.for([
  ["a dropped connection", drop],
  ["unavailable", () => refusal("unavailable")],
  ["an error page", () => ({ status: 200, text: "<html>" })],
  ["a wrong byte", edited(zeros)],
  ["a wrong offset", edited(() => ({ offset: 0 }))],
  ["a short piece", edited(() => ({ data_base64: "AA==", range_sha256: hash("sha256", Buffer.alloc(1)) }))],
  ["broken base64", edited(() => ({ data_base64: "*" }))],
])("after %s, twice, that piece alone is asked for again", async ([, fault]) => {
  const { run, offsets, expectExact } = await setUp();
  await run(atSecondPiece(fault, 2));
  await expectExact();
  expect(offsets()).toEqual([0, 8192, 16_384, 24_576, 8192, 8192]);
});

test("a lasting fault is given up, and the rerun asks only for what is missing", async () => {
  const { run, offsets, calls, expectExact } = await setUp();
  await expect(run(atSecondPiece(drop), { inFlight: 1, patienceMs: 50 })).rejects.toMatchObject({ code: "no_answer" });
  expect(calls("close_read")).toHaveLength(1);
  await run();
  await expectExact();
  expect(offsets()).toEqual([8192, 16_384, 24_576]);
});

test("a final code is not retried", async () => {
  const { run, path, offsets } = await setUp(5);
  writeFileSync(path, "wrong");
  await expect(run()).rejects.toMatchObject({ code: "integrity_failed" });
  expect(offsets()).toEqual([0]);
});

test("a whole-file mismatch discards the pieces, and the rerun succeeds", async () => {
  const { run, pieces, expectExact } = await setUp();
  await expect(run(atSecondPiece(lie))).rejects.toMatchObject({ code: "hash_mismatch" });
  expect(await collect(pieces.missing())).toHaveLength(4);
  await run();
  await expectExact();
});

test("what consumes the bytes is stopped by a whole-file mismatch, and gets them whole otherwise", async () => {
  const { run, bytes } = await setUp();
  const kept = [];
  const consume = async (chunks) => void kept.push(Buffer.concat(await collect(chunks)));
  await expect(run(atSecondPiece(lie), { consume })).rejects.toMatchObject({ code: "hash_mismatch" });
  await run(undefined, { consume });
  expect(kept.map((whole) => whole.equals(bytes))).toEqual([true]);
});

test("a lie kept by an earlier run does not fail a run against a lawful server", async () => {
  const { run, expectExact } = await setUp();
  const lieThenRefuse = (answer, call) =>
    call.offset === 0 ? lie(answer) : call.offset ? refusal("state_mismatch") : answer;
  await expect(run(lieThenRefuse, { inFlight: 1 })).rejects.toMatchObject({ code: "state_mismatch" });
  await run();
  await expectExact();
});

test("all reads share one new lease when theirs has expired", async () => {
  const { run, database, calls, expectExact } = await setUp();
  await run(async (answer, { tool }) => {
    if (tool === "open_read" && calls(tool).length === 1) {
      await database.commit(() => database.run("UPDATE leases SET ends_at_ms = 0"));
    }
    return answer;
  });
  await expectExact();
  expect(calls("open_read")).toHaveLength(2);
  expect(calls("close_read")).toMatchObject([{ lease_id: calls("open_read")[1].lease_id }]);
});

test("a grant withdrawn midway ends the download at the next open", async () => {
  const { run, server, workspace, principal, calls } = await setUp();
  const withdraw = (answer) => server.services.records.withdraw(workspace, principal).then(() => answer);
  await expect(run(atSecondPiece(withdraw), { inFlight: 1 })).rejects.toMatchObject({ code: "scope_denied" });
  expect(calls("open_read")).toHaveLength(2);
});

test("new leases do not count as progress when every read is denied", async () => {
  const { run } = await setUp();
  const deny = (answer, { tool }) => (tool === "read_range" ? refusal("scope_denied") : answer);
  await expect(run(deny, { patienceMs: 100 })).rejects.toMatchObject({ code: "scope_denied" });
});

test("a lost open is repeated with the same lease id, and a lost close is repeated", async () => {
  const { run, calls } = await setUp(1);
  await run((answer, { tool }) => (calls(tool).length === 1 ? drop() : answer));
  expect(new Set(calls("open_read").map((call) => call.lease_id)).size).toBe(1);
  expect(calls("close_read")).toHaveLength(2);
});

test("a call that is never answered is dropped and made again", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const { run, expectExact } = await setUp();
  const hang = (_answer, { signal }) =>
    new Promise((_, reject) => {
      signal.onabort = () => reject(signal.reason);
      vi.advanceTimersByTime(HUNG_MS + 1000);
    });
  await run(atSecondPiece(hang, 1), { inFlight: 1 });
  await expectExact();
});

test("an abort rejects with its reason, keeps the pieces and closes the lease", async () => {
  const { run, pieces, calls } = await setUp();
  const controller = new AbortController();
  const options = { inFlight: 1, signal: controller.signal, onProgress: () => controller.abort("enough") };
  await expect(run(undefined, options)).rejects.toBe("enough");
  expect(await collect(pieces.missing())).toHaveLength(3);
  expect(calls("close_read")).toHaveLength(1);
});

test("msw sees the default transport", async () => {
  const { run, url } = await setUp();
  const mock = setupServer(http.post(`${url}/*`, () => new Response(refusal("state_mismatch").text, { status: 409 })));
  mock.listen();
  onTestFinished(() => mock.close());
  await expect(run(undefined, { transport: undefined })).rejects.toMatchObject({ code: "state_mismatch" });
});
