import type { CheckResult } from "../spec/schemas/report.ts";
import { counted, duration, oneLine, plain } from "./text.ts";

type Fault = "FAIL" | "waived";

export interface Progress {
  checkDone(result: CheckResult, fault?: Fault): void;
  caseDone(): void;
  stop(): void;
}

const REDRAW_MS = 100;
const BAR_WIDTH = 20;
const ERASE_LINE = "\r\x1b[2K";
const STATE_WORDS = { verified: "ok", unverified: "untested", not_applicable: "n/a", left_out: "left out" };

function lineOf({ id, state, reason, cases, duration_ms }: CheckResult, fault?: Fault): string {
  const detail = fault || !reason ? `${counted(cases, "case")}, ${duration(duration_ms)}` : oneLine(reason);
  return plain(`${(fault ?? STATE_WORDS[state]).padEnd(9)}${id} (${detail})\n`);
}

function plainProgress(stream: NodeJS.WriteStream, totalChecks: number): Progress {
  let done = 0;
  return {
    checkDone(result, fault) {
      const position = String(++done).padStart(String(totalChecks).length);
      if (result.state !== "left_out") stream.write(`[${position}/${totalChecks}] ${lineOf(result, fault)}`);
    },
    caseDone() {},
    stop() {},
  };
}

/** One line that is redrawn. Only the checks that fail stay on the screen above it. */
function liveProgress(stream: NodeJS.WriteStream, totalChecks: number): Progress {
  const began = Date.now();
  let [done, cases, stopped] = [0, 0, false];
  const draw = (): void => {
    const bar = "█".repeat(Math.round(BAR_WIDTH * Math.min(1, done / (totalChecks || 1)))).padEnd(BAR_WIDTH, "░");
    const line = `${bar} ${done}/${totalChecks} checks, ${counted(cases, "case")}, ${duration(Date.now() - began)}`;
    // A line that wraps could not be erased.
    stream.write(ERASE_LINE + line.slice(0, (stream.columns || 80) - 1));
  };
  const timer = setInterval(draw, REDRAW_MS).unref();
  return {
    checkDone(result, fault) {
      done++;
      if (stopped) return;
      if (fault === "FAIL") stream.write(ERASE_LINE + lineOf(result, fault));
      draw();
    },
    caseDone() {
      cases++;
    },
    stop() {
      clearInterval(timer);
      if (!stopped) stream.write(ERASE_LINE);
      stopped = true;
    },
  };
}

export function createProgress(stream: NodeJS.WriteStream, totalChecks: number): Progress {
  const live = stream.isTTY && process.env.TERM !== "dumb";
  return (live ? liveProgress : plainProgress)(stream, totalChecks);
}
