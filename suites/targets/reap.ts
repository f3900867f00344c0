// Runs after a harness was killed. It reads that one's notes, and clears away what they leave.
import { rmSync } from "node:fs";
import { text } from "node:stream/consumers";
import { ProcessTree } from "./process-tree.ts";
import type { Leftover } from "./reaper.ts";

const noted = new Set<string>();
// The last line is empty, or was cut short by the kill.
for (const line of (await text(process.stdin)).split("\n").filter((it) => it.endsWith("}"))) {
  if (line.startsWith("+")) noted.add(line.slice(1));
  else noted.delete(line.slice(1));
}
// Latest first, so that a process is gone before its folder is removed.
for (const leftover of [...noted].reverse().map((note): Leftover => JSON.parse(note))) {
  if ("session" in leftover) new ProcessTree(leftover.session).endNow();
  else rmSync(leftover.folder, { recursive: true, force: true, maxRetries: 5 });
}
