import { UsageError } from "../../reports/usage-error.ts";
import { ReadyLine } from "../../spec/schemas/control.ts";
import { poll } from "./clock.ts";
import { parseJson } from "./http.ts";
import type { Launched } from "./launch.ts";

const MAX_LINE_CHARACTERS = 8_192;
const EXPECTED = '{"url": "http://127.0.0.1:PORT", "control_url": "http://127.0.0.1:PORT"}';
/** Output can arrive a moment after the news of the exit. */
const LAST_OUTPUT_MS = 200;

export const withLog = (message: string, log: string): string =>
  `${message}\n${log ? `The end of its log:\n${log.replace(/^/gm, "  | ")}` : "It printed nothing."}`;

/** Waits for the line with which a launched target says where it listens. */
export async function readyLineOf(target: Launched, limitMs: number): Promise<ReadyLine> {
  const { stdout, stderr } = target.child;
  let timer: NodeJS.Timeout | undefined;
  let unfinished = "";
  let onText = (_text: string): void => {};
  const ready = await new Promise<ReadyLine | undefined>((resolve, reject) => {
    onText = (text) => {
      const lines = (unfinished + text).split("\n");
      unfinished = lines.pop()?.slice(0, MAX_LINE_CHARACTERS) ?? "";
      for (const line of lines.filter((it) => it.includes("control_url"))) {
        const { data } = ReadyLine.safeParse(parseJson(line));
        if (data) resolve(data);
      }
    };
    stdout?.on("data", onText);
    target.ended.then(() => resolve(undefined), reject);
    timer = setTimeout(() => resolve(undefined), limitMs);
  }).finally(() => {
    clearTimeout(timer);
    stdout?.off("data", onText);
  });
  if (ready) return ready;

  if (target.ending) await poll(() => stdout?.closed && stderr?.closed, LAST_OUTPUT_MS);
  const cause = target.ending ? `${target.ending} before it was ready` : `was not ready after ${limitMs / 1000} s`;
  throw new UsageError(
    withLog(`The target ${cause}. It must print, and flush, this line on stdout: ${EXPECTED}`, target.log()),
  );
}
