import type { CheckResult } from "../spec/schemas/report.ts";
import { counted, duration, oneLine, plain } from "./text.ts";

type Fault = "FAIL" | "waived";

export interface Progress {
  checkDone(result: CheckResult, fault?: Fault): void;
  caseDone(): void;
  stop(): void;
}

const REDRAW_MS = 100;
const SIGN_OF_LIFE_MS = 10_000;
const BAR_WIDTH = 20;
const ERASE_LINE = "\r\x1b[2K";
const STATE_WORDS = { verified: "ok", unverified: "untested", not_applicable: "n/a", left_out: "left out" };

function lineOf({ id, state, reason, cases, duration_ms }: CheckResult, fault?: Fault): string {
  const detail = fault || !reason ? `${counted(cases, "case")}, ${duration(duration_ms)}` : oneLine(reason);
  return plain(`${(fault ?? STATE_WORDS[state]).padEnd(9)}${id} (${detail})`);
}

/** One line of counts, which a terminal redraws and a log gets now and then. `verbose` adds a line for each check. */
export function createProgress(stream: NodeJS.WriteStream, totalChecks: number, verbose = false): Progress {
  const live = stream.isTTY && process.env.TERM !== "dumb";
  const erase = live ? ERASE_LINE : "";
  const began = Date.now();
  let [done, failing, cases, stopped] = [0, 0, 0, false];

  const counts = (): string =>
    `${done}/${totalChecks} checks${failing > 0 ? ` (${failing} failing)` : ""}, ${counted(cases, "case")}, ${duration(Date.now() - began)}`;
  const redraw = (): void => {
    const bar = "█".repeat(Math.round(BAR_WIDTH * Math.min(1, done / (totalChecks || 1)))).padEnd(BAR_WIDTH, "░");
    // A line that wraps could not be erased.
    stream.write(ERASE_LINE + `${bar} ${counts()}`.slice(0, (stream.columns || 80) - 1));
  };
  const timer = live
    ? setInterval(redraw, REDRAW_MS)
    : setInterval(() => stream.write(`${counts()}\n`), SIGN_OF_LIFE_MS);
  timer.unref();

  return {
    checkDone(result, fault) {
      done++;
      if (fault === "FAIL") failing++;
      if (stopped || !verbose || result.state === "left_out") return;
      const position = String(done).padStart(String(totalChecks).length);
      stream.write(`${erase}[${position}/${totalChecks}] ${lineOf(result, fault)}\n`);
    },
    caseDone() {
      cases++;
    },
    stop() {
      clearInterval(timer);
      if (!stopped) stream.write(`${erase}\n`);
      stopped = true;
    },
  };
}
