import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { bytesOf } from "../../../fixtures/generators/binary.ts";
import { editOf, flip, STAND_INS } from "../../../fixtures/generators/damage.ts";
import { scratch } from "../../../reports/testing/runs.ts";
import { StoredFile } from "./stored-file.ts";

const BYTES = bytesOf({ size: 1_000 });

function stored() {
  const path = join(scratch(), "artifact");
  writeFileSync(path, BYTES);
  chmodSync(path, 0o444);
  return { path, file: StoredFile.ifHolding(path, BYTES) };
}

const identity = (path: string) => {
  const { size, mtimeNs, mode, ino } = statSync(path, { bigint: true });
  return { size, mtimeNs, mode, ino };
};

test("only a regular file that holds the uploaded bytes is touched", () => {
  const { path } = stored();
  symlinkSync(path, `${path}.link`);
  expect(StoredFile.ifHolding(path, bytesOf({ size: 1_000, seed: 1 }))).toBeUndefined();
  for (const other of [`${path}.link`, `${path}.none`, dirname(path), "artifact", undefined]) {
    expect(StoredFile.ifHolding(other, BYTES)).toBeUndefined();
  }
});

test("damage to a read-only file keeps its size, mode and time to the nanosecond", () => {
  const { path, file } = stored();
  const before = identity(path);
  file.edit(editOf(BYTES, flip(500)));
  expect(readFileSync(path).equals(BYTES)).toBe(false);
  expect(identity(path)).toEqual(before);
  file.close();
  expect(readFileSync(path)).toEqual(BYTES);
});

test.each([...STAND_INS, undefined, editOf(BYTES, flip(0))])(
  "the file is put back after it was replaced (%#)",
  (by) => {
    const { path, file } = stored();
    const before = identity(path);
    file.replace(by);
    expect(file.inPlace).toBe(false);
    file.close();
    expect([identity(path), readdirSync(dirname(path))]).toEqual([before, ["artifact"]]);
  },
);
