import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { findProgram } from "../../../../fixtures/testing/programs.ts";
import { temporaryDirectory } from "../../cleanup.ts";
import { PowerSupply } from "./supply.ts";
import { systemCalls } from "./trace.ts";

const HELPERS = `
import mmap, os, sqlite3
def put(name, text, flags=os.O_TRUNC):
    file = os.open(name, os.O_CREAT | os.O_WRONLY | flags); os.write(file, text.encode()); return file
def sync(name): os.fsync(os.open(name, os.O_RDONLY))
def durable(name, text): os.fsync(put(name, text)); sync(".")
`;

/** What a program does in a folder of its own, and what is left there after the loss of power. */
const PROGRAMS: [string, string, Record<string, string>][] = [
  ["a file and its name, both synced", 'durable("a", "1")', { a: "1" }],
  ["a name that is not synced", 'os.fsync(put("a", "1"))', {}],
  ["contents that are not synced", 'put("a", "1"); sync(".")', { a: "" }],
  ["a sync through another descriptor", 'put("a", "1"); sync("a"); sync(".")', { a: "1" }],
  ["appends", 'durable("a", "1"); os.fdatasync(put("a", "2", os.O_APPEND)); put("a", "3", os.O_APPEND)', { a: "12" }],
  ["an overwrite", 'durable("a", "123"); os.pwrite(os.open("a", os.O_RDWR), b"x", 1)', { a: "123" }],
  ["a truncation", 'durable("a", "123"); put("a", "x")', { a: "123" }],
  ["O_DSYNC", 'durable("a", "1"); put("a", "2", os.O_APPEND | os.O_DSYNC)', { a: "12" }],
  ["a synced rename", 'durable("a", "1"); os.fsync(put("t", "2")); os.rename("t", "a"); sync(".")', { a: "2" }],
  ["a rename that is not synced", 'durable("a", "1"); os.fsync(put("t", "2")); os.rename("t", "a")', { a: "1" }],
  ["a rename of unsynced contents", 'durable("a", "1"); put("t", "2"); os.rename("t", "a"); sync(".")', { a: "" }],
  ["a link that is not synced", 'os.fsync(put("t", "1")); os.link("t", "a"); os.unlink("t")', {}],
  ["a removal, which stays", 'durable("a", "1"); os.unlink("a")', {}],
  ["a folder whose name is not synced", 'os.mkdir("d"); os.fsync(put("d/a", "1")); sync("d")', {}],
  ["a rename between folders", 'os.mkdir("d"); durable("a", "1"); os.rename("a", "d/a"); sync("d")', { "d/a": "1" }],
  ["a mapping, which is in doubt", 'durable("a", "1"); mmap.mmap(os.open("a", os.O_RDWR), 1)[0] = 50', { a: "2" }],
  ["a duplicate, which is in doubt", 'durable("a", "1"); os.write(os.dup(put("a", "2")), b"3")', { a: "23" }],
];

function afterLoss(script: string): string {
  const [supply, { path }] = [new PowerSupply(), temporaryDirectory()];
  const [program = "", ...args] = supply.launch.wrapper ?? [];
  const whole = `${HELPERS}os.chdir(${JSON.stringify(path)})\n${script}\nos._exit(0)`;
  const { status, stderr } = spawnSync(program, [...args, "python3", "-S", "-c", whole], { encoding: "utf8" });
  expect(status, stderr).toBe(0);
  supply.cut(path);
  return path;
}

describe.skipIf(!findProgram("strace") || !findProgram("python3"))("a loss of power", () => {
  test("leaves what was synced, and what is in doubt", () => {
    const folders = PROGRAMS.map((_, index) => `os.mkdir("${index}")`).join("; ");
    const scripts = PROGRAMS.map(([, script], index) => `os.chdir("${index}"); ${script}; os.chdir("..")`);
    const path = afterLoss([folders, 'sync(".")', ...scripts].join("\n"));
    for (const [index, [name, , expected]] of PROGRAMS.entries()) {
      const folder = join(path, String(index));
      const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
      const left = files.map((it) => join(it.parentPath, it.name));
      expect(Object.fromEntries(left.map((it) => [relative(folder, it), readFileSync(it, "utf8")])), name).toEqual(
        expected,
      );
    }
  });

  test("takes no commit from SQLite in any journal mode, unless it is told not to sync", () => {
    const modes = ["wal full", "delete full", "truncate full", "persist full", "wal normal"];
    const each = `for mode in ${JSON.stringify(modes)}:\n  base = sqlite3.connect(mode, isolation_level=None);`;
    const path = afterLoss(
      `held = []\n${each} held.append(base); base.executescript("pragma journal_mode=%s; pragma synchronous=%s;" % tuple(mode.split()) + "create table t(n);" + "insert into t values (1);" * 5)`,
    );
    const count = `import sqlite3\n${each} print(base.execute("select 1 from sqlite_master").fetchone() and base.execute("select count(*) from t").fetchone()[0])`;
    const { stdout } = spawnSync("python3", ["-S", "-c", count], { cwd: path, encoding: "utf8" });
    expect(stdout.trim().split("\n")).toEqual(["5", "5", "5", "5", "None"]);
  });
});

test("calls of several threads are joined, and those that were cut off come last", () => {
  const trace = [
    "1 fsync(3 <unfinished ...>",
    "2 fsync(4 <unfinished ...>",
    '3 unlink("") = -1 ENOENT (No such file or directory)',
    "2 <... fsync resumed>)   = 0",
    "3 fsync(5",
  ];
  expect([...systemCalls(trace.join("\n"))]).toEqual([
    { name: "fsync", args: "4", result: "0" },
    { name: "fsync", args: "5" },
    { name: "fsync", args: "3" },
  ]);
});
