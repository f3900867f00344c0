import { randomUUID } from "node:crypto";
import { MIB } from "../../../fixtures/generators/binary.ts";
import { fieldsOf, show } from "../../../spec/judges/finding.ts";
import type { ReadyLine } from "../../../spec/schemas/control.ts";
import { attachmentOf } from "../../cli/attachment.ts";
import type { Launched } from "../../targets/launch.ts";
import { referenceCommand } from "../../targets/reference-command.ts";
import { Target } from "../../targets/target.ts";
import type { Goal } from "./goals.ts";
import { answerTo, TargetFault } from "./sample.ts";
import { rounded } from "./table.ts";
import { barePassOver, inTurns } from "./timing.ts";

const LINE = "2026-01-01T10:00:00Z INFO request served path=/v1/items status=200 took=12ms\n";
const NEEDLE = "ERROR out of memory";
const ROUNDS = 41;
const LIMIT_MS = 4_000;

interface Reading {
  bytes: Buffer;
  search(): Promise<void>;
  tail(): Promise<void>;
  peakBytes(): number;
}

/** Lends out a new reference that holds a log with one error line near its end. Each answer is checked. */
async function withLog<Value>(size: number, work: (reading: Reading) => Promise<Value>): Promise<Value> {
  const bytes = Buffer.alloc(size, LINE);
  const lines = Math.ceil(size / LINE.length);
  bytes.write(NEEDLE, (lines - 1_000) * LINE.length);
  const target = await Target.start(attachmentOf({ command: referenceCommand("target") }), 1);
  try {
    const workspace = randomUUID();
    const token = await answerTo("A grant", target.driver.grant(workspace, randomUUID()));
    const { artifact_id: output } = await answerTo("An upload", target.driver.retain(workspace, bytes, "text/plain"));
    const accept = "application/json, text/event-stream";
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json", accept };
    async function call(name: string, input: object, expected: string): Promise<void> {
      const body = JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name, arguments: { output, ...input } },
      });
      const answer = await answerTo(
        name,
        fetch(`${(target.launchedAt as ReadyLine).url}/mcp`, { method: "POST", headers, body }),
      );
      const { result } = fieldsOf(await answer.json());
      if (!JSON.stringify(result ?? "").includes(expected)) throw new TargetFault(`${name} gave ${show(result)}`);
    }
    return await work({
      bytes,
      search: () => call("search_output", { pattern: "ERROR" }, `${lines - 999}:${NEEDLE}`),
      tail: () => call("read_output", { start_line: -20 }, `Lines ${lines - 19}-${lines} of ${lines}`),
      peakBytes: () => (target.process as Launched).tree.memoryBytes("VmHWM"),
    });
  } finally {
    await target.close();
  }
}

/** The tools for a model, on a log of 64 MiB. */
export const readingTimes = (): Promise<Goal[]> =>
  withLog(64 * MIB, async ({ bytes, search, tail }) => {
    const barePass = barePassOver(bytes);
    const goals: Goal[] = [];
    for (const [what, call] of Object.entries({ "a search": search, "the last lines": tail })) {
      await call();
      const [ms, barePassMs] = await inTurns(call, barePass, ROUNDS, LIMIT_MS);
      const detail = `${rounded(ms)} ms against ${rounded(barePassMs)} ms`;
      goals.push({
        what: `${what} of 64 MiB over a bare pass`,
        value: ms / barePassMs,
        unit: "times",
        must: 3,
        aim: 1.5,
        detail,
      });
    }
    return goals;
  });

/** The server's peak memory after one upload, one search and one read of the last lines. */
export const readingPeak = (size: number): Promise<number> =>
  withLog(size, async ({ search, tail, peakBytes }) => {
    await search();
    await tail();
    return peakBytes();
  });
