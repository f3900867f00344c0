import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { S3Reading } from "./reading.ts";

const TEXT = "abcdefghij";

/** Each download gives so many bytes, and then breaks off or falls silent. */
function reading(bytesEach: number, ending: "break" | "silence") {
  const asked: number[] = [];
  async function open(offset: number) {
    asked.push(offset);
    const body = new Readable({ read() {} });
    body.on("error", () => {}).push(TEXT.slice(offset, offset + bytesEach));
    if (ending === "break") setImmediate(() => body.destroy(new Error("reset")));
    return offset < TEXT.length ? body : undefined;
  }
  return { asked, source: new S3Reading(open, 1, 20) };
}

test.for(["break", "silence"] as const)("a download that ends in %s goes on from where it was", async (ending) => {
  const { asked, source } = reading(4, ending);
  const [first, second] = [Buffer.alloc(3), Buffer.alloc(9)];
  expect([await source.fill(first), await source.fill(second)]).toEqual([3, 6]);
  expect([`${first}${second.subarray(0, 6)}`, asked]).toEqual([TEXT.slice(1), [1, 5, 9, 10]]);
});

test("one that gives nothing is an error, and no end of the object", async () => {
  await expect(reading(0, "break").source.fill(Buffer.alloc(1))).rejects.toThrow("reset");
});
