import { randomBytes, randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { INLINE_LIMIT_BYTES } from "../../../spec/limits.ts";
import { LedgerEvent } from "../../../spec/schemas/ledger.ts";
import { modelTools } from "../../testing/model.ts";
import { MAX_IMAGE_BYTES } from "./schemas.ts";
import { countLineEnds } from "./text.ts";

const rowsOf = (text: string) =>
  [...text.matchAll(/(?<=^|\n)(\d+)\t([^\n]*)/g)].map(([, line, row]) => [Number(line), row]);
const stretch = fc.tuple(
  fc.constantFrom("a", "é", "€", "😀", '"', "\x1b[m", " \r "),
  fc.constantFrom(0, 1, 7, 5_000, 40_000),
);
const line = fc
  .array(stretch, { maxLength: 2 })
  .map((parts) => parts.map(([unit, count]) => unit.repeat(count)).join(""));

test("line ends are counted rightly at any alignment", () => {
  const bytes = fc.array(fc.constantFrom(0, 9, 10, 10, 11, 138, 255), { maxLength: 1_500, size: "max" });
  fc.assert(
    fc.property(bytes, fc.nat(9), (all, from) => {
      expect(countLineEnds(Buffer.from(all), from)).toBe(all.slice(from).filter((byte) => byte === 10).length);
    }),
    {
      examples: [
        [Array(1_500).fill(10), 1],
        [Array(1_500).fill(255), 0],
      ],
    },
  );
});

test("cursors reach every character, within the inline limit, and each cut is announced", async () => {
  const { retain, read } = await modelTools();
  const whole = fc.asyncProperty(
    fc.array(line, { maxLength: 4 }),
    fc.constantFrom("\n", "\r\n"),
    fc.integer({ min: 1, max: 3 }),
    async (given, end, line_count) => {
      const lines = [...given, "last"];
      const output = await retain(lines.join(end));
      const seen: string[] = [];
      for (let answer = await read({ output, line_count }); ; answer = await read({ output, cursor: answer.cursor })) {
        expect(answer.size).toBeLessThanOrEqual(INLINE_LIMIT_BYTES);
        expect(answer.text).toContain(` of ${lines.length}.`);
        const rows = rowsOf(answer.text);
        for (const [number, row] of rows) seen[number - 1] = (seen[number - 1] ?? "") + row;
        expect(answer.text.includes("truncated")).toBe(seen.at(-1) !== lines[seen.length - 1]);
        if (!answer.cursor) break;
      }
      expect(seen.join("\n") === lines.join("\n")).toBe(true);
    },
  );
  await fc.assert(whole, { numRuns: 25 });
});

test("a start line counts from 1, or from the end however far back", async () => {
  const { retain, read } = await modelTools();
  const output = await retain(Array.from({ length: 30_000 }, (_, index) => `row ${index + 1}\n`).join(""));
  const edges = [1, 30_000, 7_405, 7_406, -1, -6_553, -6_554, -6_555, -30_000, -99_999];
  for (const start_line of [...edges, ...fc.sample(fc.integer({ min: -30_000, max: -1 }), 10)]) {
    const first = start_line > 0 ? start_line : Math.max(30_001 + start_line, 1);
    const expected = [first, first + 1].filter((it) => it <= 30_000).map((it) => [it, `row ${it}`]);
    expect(rowsOf((await read({ output, start_line, line_count: 2 })).text)).toEqual(expected);
  }
  expect(rowsOf((await read({ output, start_line: -100 })).text)).toHaveLength(100);
  expect(await read({ output, start_line: 30_001 })).toMatchObject({
    isError: true,
    text: expect.stringContaining("1 to 30000"),
  });
  expect((await read({ output: await retain(""), start_line: -1 })).text).toContain("0 lines");
});

test.for([
  [{ start_line: 0 }, "count from 1"],
  [{ line_count: 0 }, "line_count"],
  [{ cursor: "c5_1_abcdef" }, "Copy it exactly"],
  [{ output: "log.txt" }, "artifact_id"],
  [{ output: randomUUID() }, "Check that output"],
])("%o is an error that says what to do", async ([input, advice]) => {
  const { retain, read } = await modelTools();
  expect(await read({ output: await retain("a\nb\n"), ...input })).toMatchObject({
    isError: true,
    text: expect.stringContaining(advice),
  });
});

test("a cursor works on its own output alone", async () => {
  const { retain, read } = await modelTools();
  const { cursor } = await read({ output: await retain("a\nb\n"), line_count: 1 });
  expect(await read({ output: await retain("a\nb\n"), cursor })).toMatchObject({ isError: true });
});

test("an image is shown up to the cap, other bytes are named, and a stray byte in text is pointed out", async () => {
  const { retain, read, search } = await modelTools();
  const image = randomBytes(100_000);
  const { content } = await read({ output: await retain(image, "image/png") });
  expect(content).toEqual([{ type: "image", mimeType: "image/png", data: image.toString("base64") }]);
  expect((await read({ output: await retain(Buffer.alloc(MAX_IMAGE_BYTES + 1), "image/png") })).text).toContain(
    "smaller",
  );
  for (const bytes of [image, Buffer.from("wide text", "utf16le")]) {
    const output = await retain(bytes, "application/zip");
    for (const { text } of [await read({ output }), await search({ output, pattern: "w" })])
      expect(text).toMatch(/not UTF-8 text.*application\/zip/);
  }
  const stray = await read({ output: await retain(Buffer.from("caf\xe9 au lait\n", "latin1")) });
  expect(stray.text).toMatch(/^1\tcaf\ufffd au lait\n.*not UTF-8/);
});

test.for(["read", "search"])("%s keeps the whole-source check, the recheck, the scope and the ledger", async (tool) => {
  let duringPass = async () => {};
  const world = await modelTools(() => duringPass());
  const { workspace, principal, storage } = world;
  const text = `secret\n${"filler\n".repeat(30_000)}`;
  const output = await world.retain(text);
  const call = async (token?) =>
    (await world[tool]({ output, ...(tool === "search" && { pattern: "secret" }) }, token)).text;

  expect(await call()).toContain("secret");
  expect(await call(await world.server.services.access.grant(randomUUID(), principal))).toContain("(scope_denied)");
  rmSync(storage.blobs.path(output));
  expect(await call()).toContain("(source_unavailable)");
  writeFileSync(storage.blobs.path(output), `${text.slice(0, -1)}!`);
  expect(await call()).toContain("(integrity_failed)");
  writeFileSync(storage.blobs.path(output), text);
  duringPass = () => storage.records.changePolicy(workspace);
  expect(await call()).toContain("(state_mismatch)");
  duringPass = () => storage.records.withdraw(workspace, principal);
  expect(await call()).toContain("(scope_denied)");

  const events = world.recorded();
  for (const event of events) expect(LedgerEvent.parse(event) && event.tool_name).toBe(`${tool}_output`);
  const endings = events.filter((it) => it.metrics).map(({ error }) => error?.code);
  expect(endings).toEqual([undefined, "source_unavailable", "integrity_failed", "state_mismatch", "scope_denied"]);
  expect(JSON.stringify(events)).not.toContain("secret");
});
